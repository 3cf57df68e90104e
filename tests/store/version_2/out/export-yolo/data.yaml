train: images
val: images
names:
  0: "dog"
  1: "thé"
  2: "bird"
  3: "café"
