"""The handler that uses a saved cut-out."""
