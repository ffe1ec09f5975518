"""Otsu's threshold on the grey photo and nothing else: the plainest baseline."""

from segmentation.methods.base import Method, Params, Segmentation, Stage
from segmentation.photo import Photo
from segmentation.preprocess.histogram import histogram, otsu_threshold
from segmentation.preprocess.planes import working_grey


def otsu(photo: Photo, params: Params) -> Segmentation:
    """Call every pixel below Otsu's threshold lesion."""
    grey = photo.shared(working_grey)
    counts = histogram(grey)
    cut_off = otsu_threshold(counts)
    return Segmentation(grey < cut_off, (Stage("Grey", grey), Stage("Histogram", counts, "histogram", (cut_off,))))


OTSU = Method("Otsu", "One global threshold on the grey photo, with no pre-processing or clean-up.", otsu, Params())
