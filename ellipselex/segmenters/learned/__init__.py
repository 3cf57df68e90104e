"""Segmenters that are fitted to labelled images, and take the result as `weights`."""
