"""What a selector sees of an image."""
