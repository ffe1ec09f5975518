"""One method's outline of one case, outside a run."""

import math

from lesionweb.datasets.cases import case_photo
from lesionweb.datasets.models import Case
from lesionweb.evaluation.configurations import method_of
from lesionweb.evaluation.models import Configuration, Prediction
from segmentation.segmenting import apply_method


def predict(case: Case, configuration: Configuration) -> Prediction:
    """Return the stored prediction, made now if there is none. Later runs reuse it."""
    if stored := case.predictions.filter(configuration=configuration).first():
        return stored
    method = method_of(configuration)
    found = apply_method(case_photo(case), method, method.defaults)
    confidence = found.confidence if found.confidence is not None and math.isfinite(found.confidence) else None
    made = Prediction.from_mask(found.mask, configuration=configuration, case=case, confidence=confidence)
    Prediction.objects.bulk_create([made], ignore_conflicts=True)  # A run may have got there first.
    return case.predictions.get(configuration=configuration)
