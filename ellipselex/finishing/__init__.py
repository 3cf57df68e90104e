"""Finishing a chosen object: its true outline at full size, and a soft matte with clean colours."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
