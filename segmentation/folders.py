"""Segment whole folders or archives, by the same plan as an import."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from segmentation.errors import InputError
from segmentation.io.decoding import one_page
from segmentation.io.entries import Declared, open_entries
from segmentation.io.masks import check_start, encode_mask
from segmentation.io.pairing import name_cases
from segmentation.io.pictures import read_picture, read_pixels
from segmentation.io.plan import File, list_files
from segmentation.io.questions import UNANSWERED, Question, Reading
from segmentation.io.roles import check_photo
from segmentation.mask_sets import Progress, Remarks, plan_of
from segmentation.outputs import Outputs
from segmentation.photo import BASE_SIDE, Photo

if TYPE_CHECKING:
    from segmentation.segmenting import MethodSource


__all__ = ["Remarks", "segment_files"]


def segment_files(
    paths: Sequence[Path],
    out: Path,
    method_source: MethodSource,
    changes: Mapping[str, object],
    remarks: Remarks,
    progress: Progress = iter,
    *,
    reading: Reading = UNANSWERED,
    overwrite: bool = False,
) -> int:
    """Write `<case>_segmentation.png` into `out` for each photo in `paths`, and return how many."""
    from segmentation.segmenting import apply_method, as_method

    method, outputs = as_method(method_source), Outputs("segment", overwrite)
    params = method.params(changes)
    written = 0
    with open_entries(paths) as entries:
        plan = plan_of(_with_named_photos(list_files(entries, reading), paths), "photos")
        errors = {each: each.problem for each in plan.files if each.problem}
        photos = [each for each in plan.of_role("photo") if not each.problem]
        if masks := plan.of_role("mask"):
            remarks.notes.append(f"Passed over {len(masks)} masks.")
        if not photos and not errors:
            raise InputError("No photo was found.")
        targets = [out / f"{case}_segmentation.png" for case in name_cases([each.file.name for each in photos])]
        outputs.check(targets)
        for photo, target in progress(list(zip(photos, targets, strict=True))):
            try:
                file = BytesIO(one_page(photo.file.entry.read(check_start), reading.page))
                picture = read_picture(file, BASE_SIDE)
                if reading.role != "photo" and not photo.file.entry.declared:
                    check_photo(picture)
                seen = Photo.from_pixels(picture.pixels, picture.full_shape, partial(read_pixels, file))
                mask = apply_method(seen, method, params).mask
            except InputError as error:
                if not (isinstance(error, Question) and error.topic == "role" and reading.role):
                    errors[photo] = error.with_traceback(None)
            except Exception as error:  # A method may be anyone's, and one photo must not cost the rest.
                errors[photo] = InputError(f"{method.label} failed: {error!r}")
            else:
                outputs.write(target, encode_mask(mask))
                written += 1
    remarks.refuse(errors)
    return written


def _with_named_photos(files: list[File], paths: Sequence[Path]) -> list[File]:
    """A file that is named on the command line is a photo, whatever its extension; a mask among others is not."""
    named = {path.name for path in paths if path.is_file()}
    return [
        File.of(replace(file.entry, declared=Declared("photo")), file.reading)
        if file.entry.path.rpartition("/")[2] in named
        and not file.entry.declared
        and (len(files) == 1 or not file.name.extension)
        else file
        for file in files
    ]
