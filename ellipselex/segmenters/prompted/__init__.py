"""Segmenters that find one object from points, scribbles, a box, an ellipse or a mask."""
