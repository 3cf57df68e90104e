"""Fixing: steering to the flaws of a mask, and proposing a local change for each."""
