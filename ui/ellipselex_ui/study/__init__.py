"""Studies: the copy task, what a session records, and the pooling of sessions."""
