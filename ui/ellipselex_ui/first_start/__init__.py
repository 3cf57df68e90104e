"""The first start: switches are bound by pressing them, and a practice round measures the person."""
