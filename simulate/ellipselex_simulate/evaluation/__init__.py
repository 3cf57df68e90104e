"""Comparing segmenters in the hands of a simulated person with a mouse.

The three protocols and the measures are those of "Evaluation framework for Image Segmentation Algorithms"
(Merkulova and Jayakumar).
"""
