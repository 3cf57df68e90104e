"""Selecting one object as a step in another program: `pick`, `select --once`, and cameras and videos."""
