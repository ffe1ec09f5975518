"""Score folders, arrays and methods into a data frame."""

import io
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from tqdm.auto import tqdm

from segmentation.arrays import as_array
from segmentation.errors import InputError
from segmentation.evaluating import FileSet, score_sets
from segmentation.io.entries import Declared, Entry
from segmentation.io.limits import MB, Limits
from segmentation.io.names import strip_extension
from segmentation.io.pictures import read_picture
from segmentation.io.questions import ANSWERS, Reading
from segmentation.mask_sets import Remarks
from segmentation.methods.base import Method
from segmentation.notebook.frames import frame_of
from segmentation.segmenting import MethodSource, as_method, is_method

type Pictures = str | os.PathLike[str] | Mapping[Any, Any] | Sequence[Any] | np.ndarray[Any, Any]

_PROGRESS_AFTER_SECONDS = 1


def evaluate(
    truth: Pictures,
    methods: Mapping[str, Pictures | MethodSource],
    *,
    photos: Pictures | None = None,
    attributes: pd.DataFrame | str | os.PathLike[str] | None = None,
    missing_as_empty: bool = False,
    workers: int | None = None,
    progress: bool = True,
    **answers: Any,
) -> pd.DataFrame:
    """Score several methods against the same references.

    Parameters
    ----------
    truth : path, mapping or sequence
        The reference masks: a folder or an archive, in any layout that the site imports, or arrays, tensors, Pillow
        images or paths by the cases' names. A sequence's cases are numbered.
    methods : mapping
        By the name to give each: its predictions, in any form that `truth` may have, or something to run on the
        photos, which is a method's key, an ONNX file, what `load_model` returned or a function, as for `segment`.
    photos : path, mapping or sequence, optional
        The photos, if they are not beside the references. With photos, cases get ``ita`` and the other measured
        attributes.
    attributes : DataFrame or path, optional
        A table with a row for each case, such as its ``diagnosis`` or ``patient_id``. Tables beside the references
        and photos are read anyway.
    missing_as_empty : bool, optional
        Score a missing prediction as an empty mask, as the ISIC challenge does. Otherwise it has no score.
    workers : int, optional
        Threads; by default one for each core. Your own function or model is given one photo at a time.
    progress : bool, optional
        Show a progress bar after the first second.
    **answers
        How to read masks that raise a question, as the flags of ``lesionweb score`` do: ``threshold``, ``labels``,
        ``lesion``, ``truth_lesion``, ``saved_as``, ``pairing`` and ``drawn_on``.

    Returns
    -------
    DataFrame
        A row for each case and method, with the columns of the site's per-case CSV. `compare` takes it.

    Raises
    ------
    InputError
        If masks cannot be paired or read without a guess, or a method fails on every photo.

    Examples
    --------
    >>> truth, photos = {"a": "photo_segmentation.png"}, {"a": "photo.jpg"}
    >>> methods = {"nothing": {"a": np.zeros((384, 512), bool)}, "built in": "threshold", "mine": "unet.onnx"}
    >>> scores = segmentation.evaluate(truth, methods, photos=photos)
    >>> scores.method.tolist(), (scores.jaccard > 0.5).tolist()[:2]
    (['nothing', 'built in', 'mine'], [False, True])
    """
    if unknown := set(answers) - {*ANSWERS, "truth_lesion"}:
        raise TypeError(f"evaluate() got an unexpected keyword argument {min(unknown)!r}")
    if not isinstance(methods, Mapping) or not methods:
        raise InputError('Give the methods by name, as in {"ours": "predictions/"}.')
    remarks = Remarks()
    bar = partial(tqdm, unit="case", leave=False, delay=_PROGRESS_AFTER_SECONDS, disable=not progress)
    with ExitStack() as stack:
        contenders: dict[str, FileSet | Method] = {}
        for name, source in methods.items():
            given: Any = source
            contenders[str(name)] = as_method(given) if is_method(given) else _listing(given, repr(name), stack)
        scores = score_sets(
            _listing(truth, "the truth", stack),
            contenders,
            remarks,
            photos=None if photos is None else _listing(photos, "the photos", stack, photos=True),
            tables=_tables(attributes, stack),
            readings=Reading.of_both(answers),
            workers=workers,
            progress=bar,
        )
    if scores is None or not len(scores):
        hint = ["In Python, give a flag as a keyword: --lesion black is lesion='black'."]
        raise InputError("\n".join(remarks.problems[:10] + hint * any("--" in each for each in remarks.problems)))
    for each in scores.contenders:
        if failed := np.flatnonzero(scores.failed[each.rows[0]]).tolist():
            cause = scores.errors[each.rows[0], failed[0]]
            told = f"{each.name} failed on {len(failed):,} of {len(scores):,} photos: {cause}"
            if len(failed) == len(scores):
                raise InputError(told)
            remarks.problems.append(told)
    for problem in remarks.problems:
        warnings.warn(problem, stacklevel=2)
    frame = frame_of(scores, missing_as_empty=missing_as_empty)
    frame.attrs["notes"] = remarks.notes
    return frame


def _listing(source: Pictures, name: str, stack: ExitStack, *, photos: bool = False) -> FileSet:
    if isinstance(source, str | os.PathLike):
        return FileSet.of(source, stack)
    if not isinstance(source, Mapping):
        if not hasattr(source, "__len__") or getattr(source, "ndim", 3) < 3:
            raise InputError(f"Give {name} as a folder, an archive, a mapping by case or a sequence of pictures.")
        source = {f"case_{number:0{len(str(len(source)))}}": each for number, each in enumerate(source)}
    declared, most = Declared("photo" if photos else "mask"), int(Limits.current().max_file_mb * MB)
    entries = []
    for key, picture in source.items():
        is_file = isinstance(picture, str | os.PathLike)
        suffix = Path(picture).suffix if is_file else ".png" if photos else ".npy"
        content = Path(picture).read_bytes if is_file else partial(_encoded, picture, photo=photos)
        entries.append(Entry.of(f"{strip_extension(str(key))}{suffix}", content, declared, most))
    return FileSet(name, entries)


def _encoded(picture: Any, *, photo: bool) -> bytes:
    """Arrays go the way of files, so that they are paired, questioned and cut alike."""
    file = io.BytesIO()
    if photo:
        pixels = read_picture(picture if isinstance(picture, Image.Image) else as_array(picture)).pixels
        Image.fromarray(pixels).save(file, "PNG", compress_level=0)
    elif isinstance(picture, Image.Image):
        picture.save(file, "TIFF")
    else:
        np.save(file, as_array(picture), allow_pickle=False)
    return file.getvalue()


def _tables(attributes: pd.DataFrame | str | os.PathLike[str] | None, stack: ExitStack) -> list[Entry]:
    if not isinstance(attributes, pd.DataFrame):
        return [] if attributes is None else _listing(attributes, "", stack).entries
    by_index = not pd.api.types.is_integer_dtype(attributes.index) or attributes.index.name is not None
    return [Entry.of("attributes.csv", attributes.to_csv(index=by_index, index_label="case").encode(), None)]
