"""Our version of N-Questions (Rupprecht, Peter and Navab 2015, "Image Segmentation in Twenty Questions")."""
