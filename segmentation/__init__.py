"""Outline skin lesions in dermoscopy images and score outlines against references.

>>> mask = segmentation.segment("photo.jpg")  # doctest: +SKIP
>>> segmentation.score("photo_segmentation.png", mask)["jaccard"]  # doctest: +SKIP
"""

import os

import lazy_loader

# onnxruntime reads this as it loads. Otherwise it reports to its maker, and keeps a device id in the user's home.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# The stub beside this file lists the public names. They load on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
