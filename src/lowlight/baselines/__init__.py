"""Other people's noise estimators, enhancers and denoisers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["denoise", "enhance", "noise"])
