"""Algorithm selection for semantic segmentation, after Kim and Lukac: which segmenter to trust, and where."""
