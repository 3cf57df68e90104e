"""Labels a whole picture by asking about proposed objects, several at a time. `review.Review` is the entry point."""
