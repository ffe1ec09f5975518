"""Predicted masks, as a zip."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from django.db.models import QuerySet

from lesionweb.downloads.making import Tally
from lesionweb.evaluation.models import Configuration, Result
from lesionweb.reports.formats.flat import file_name_of
from lesionweb.reports.study import Study
from lesionweb.storage.files import Damaged
from lesionweb.web.responses import zip_stream
from segmentation.arrays import resize_mask
from segmentation.errors import InputError
from segmentation.io.masks import encode_mask
from segmentation.spreadsheets import csv_bytes


def _results(study: Study, configuration: Configuration) -> QuerySet[Result]:
    results = study.options.case_filter.apply(study.run.results.filter(configuration=configuration), via="run_case")
    results = results.select_related("prediction", "run_case__case", "run_case__reference")
    return results.defer("prediction__outline", "run_case__reference__outline").order_by("run_case")


def masks_zip(study: Study, tally: Tally | None = None) -> Iterator[bytes]:
    return zip_stream(_stored_masks(study, tally or Tally()))


def _stored_masks(study: Study, tally: Tally) -> Iterator[tuple[str, bytes]]:
    """Yield each mask as it was made or uploaded, in a folder for each method, and a list of the failures."""
    failures, folders = [], Counter[str]()
    for configuration in (each for method in study.methods for each in method.configurations):
        folder = file_name_of(configuration).replace("/", "_")
        folders[folder] += 1
        folder += f" {folders[folder]}" * (folders[folder] > 1)
        for result in tally.each(_results(study, configuration).iterator()):
            name = result.run_case.case.name
            if result.prediction is None:
                failures.append([name, file_name_of(configuration), result.error])
                continue
            try:
                yield f"{folder}/{name}_segmentation.png", result.prediction.read_bytes()
            except Damaged as error:
                tally.skip(name, error)
                failures.append([name, file_name_of(configuration), str(error)])
    if failures:
        yield "failures.csv", csv_bytes(["case", "method", "error"], failures)


def check_submission(study: Study) -> None:
    names = Counter(_submitted_name(study.names[case]) for case in study.cases)
    if clash := next((name for name, count in names.items() if count > 1), None):
        raise InputError(f"Two cases would both be submitted as {clash}. Filter the run so that only one is left.")


def submission_zip(study: Study, configuration: Configuration, tally: Tally | None = None) -> Iterator[bytes]:
    """Return the zip that the ISIC challenge takes: one 8-bit mask for each case, at the reference's size.

    The challenge refuses a submission with a gap, so a method's failure becomes the empty mask that it was scored as.
    A damaged case stays a gap, and is listed: an empty mask there would lower the score unseen.
    """
    check_submission(study)
    return zip_stream(_submitted_masks(_results(study, configuration), tally or Tally()))


def _submitted_name(case: str) -> str:
    return f"{case.rpartition('/')[2]}_segmentation.png"


def _submitted_masks(results: QuerySet[Result], tally: Tally) -> Iterator[tuple[str, bytes]]:
    for result in tally.each(results.iterator()):
        case, prediction = result.run_case.case, result.prediction
        sized = result.run_case.reference or case
        shape = sized.height, sized.width
        if result.run_case.reference and not (prediction or result.score_id):  # Its photo was damaged.
            tally.skip(case.name, result.error)
            continue
        try:
            mask = prediction.read() if prediction else np.zeros(shape, bool)
        except Damaged as error:
            tally.skip(case.name, error)
            continue
        yield _submitted_name(case.name), encode_mask(mask if mask.shape == shape else resize_mask(mask, shape))
    if tally.skipped:
        yield "left-out.csv", csv_bytes(["case", "reason"], tally.skipped)
