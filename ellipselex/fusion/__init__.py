"""Several segmentations of an image fused into one, by the GCE-based model of Khelifi and Mignotte."""
