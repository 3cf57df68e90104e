"""The uses of a cut-out: copying it, and making a picture from it that is ready to send."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
