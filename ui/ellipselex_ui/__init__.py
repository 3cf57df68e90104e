"""The selection job, its window and the command line. `pick` and `Picker` put the job inside another program.

The names in `__init__.pyi` load on first use, so that the command line starts without NumPy or pygame.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
