"""Image processing with no model, which the segmenters, the decoders, fusion and the chooser share."""
