"""What a selector sees of an image.

Each kind of feature is reduced by PCA to at most 16 components. A pixel is on an object if at least half of the members
say so. The `attributes` are exposure, contrast, the light's warmth and direction, backlight, the sharpness of object
and background, and how plain, cluttered, green, dark or like sky the background is.
"""
