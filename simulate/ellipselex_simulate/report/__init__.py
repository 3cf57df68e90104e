"""One self-contained HTML page about an experiment, with its tables and figures as files beside it."""
