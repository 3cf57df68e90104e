"""Selecting by yes/no answers, given by simulated people over a noisy channel."""
