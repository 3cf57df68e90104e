"""Menus that are used over a channel that errs. They know nothing of what their options do."""
