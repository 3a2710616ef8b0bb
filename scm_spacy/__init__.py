"""The Stereotype Content Model for text: how language casts people as warm or competent."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that importing the package costs nothing.
__getattr__, __dir__, _loadable = lazy_loader.attach_stub(__name__, __file__)
__all__ = list(_loadable)
