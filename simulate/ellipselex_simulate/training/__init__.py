"""Fitting the learned segmenters and the refiner to labelled images."""
