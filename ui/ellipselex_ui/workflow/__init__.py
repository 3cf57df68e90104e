"""What `ellipselex select` does, apart from drawing and devices.

One `State` (state.py) says where the person is. A screen (screens/) is a function of it. An input gives a
`Transition`: the next state and a list of effects (effects.py), which handlers (handlers/) carry out on the
`Workspace`. `engine.Workflow` runs that loop, and `worker.Worker` gives it a thread. See docs/architecture.md.
"""

import threading

BACKGROUND_THREAD = "ellipselex-background"  # the name of a thread that may outlive the workflow


def name_as_background() -> None:
    threading.current_thread().name = BACKGROUND_THREAD
