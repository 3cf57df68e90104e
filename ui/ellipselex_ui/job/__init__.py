"""The job of selecting objects, as a state machine that knows nothing of windows or devices."""

BACKGROUND_THREAD = "ellipselex-background"  # the name of a thread that may outlive the job
