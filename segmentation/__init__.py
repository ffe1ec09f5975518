"""Outline skin lesions in dermoscopy images and score outlines against references.

>>> mask = segmentation.segment("photo.jpg")  # doctest: +SKIP
>>> segmentation.score("photo_segmentation.png", mask)["jaccard"]  # doctest: +SKIP
"""

import lazy_loader

# The stub beside this file lists the public names. They load on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
