"""Segmenters that divide a whole image into regions, with no prompt and no training."""
