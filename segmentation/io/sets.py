"""Tell apart the sets of masks that came together: raters, folds and seeds."""

import re
from collections import Counter
from collections.abc import Container, Hashable, Sequence

from segmentation.errors import InputError
from segmentation.io.names import OPENED_ARCHIVE, Name, is_layout_folder, split_named

_FOLD = r"(?i)(?<![a-z])(fold|split|cv|part|k|f)[ _.\-]?\d+|\d+[ _.\-]?fold"
_SEED = r"(?i)(?<![a-z])(seed|replicate|repeat|rep|run|trial)[ _.\-]?(\d+|[a-z](?![a-z]))"


def set_path(path: str, name: Name, case: str, shared: Container[str] = (), *, with_suffix: bool = True) -> list[str]:
    """Return what is left of a mask's path without its `case` and the folders `shared` with its photo."""
    *folders, file = path.split("/")
    suffix, named = _without(case, file.removesuffix(name.extension)) if with_suffix else ("", True)
    if name.nameless:
        suffix, case = name.stem, name.case
    if not (named and case.isdigit()):  # A case may have a folder of its own, but `2/2.png` is likelier of seed 2.
        folders = [_without(case, folder)[0] if folder.startswith(case) else folder for folder in folders]
    rests = (part.strip(" _.-") for part in (*folders, suffix) if part not in shared)
    return [rest for rest in rests if rest and not split_named(rest) and rest.lower() != name.place.category]


def _without(case: str, text: str) -> tuple[str, bool]:
    """Take out `case` where it stands as whole words."""
    at = -1
    while case and (at := text.find(case, at + 1)) >= 0:
        before, after = text[:at], text[at + len(case) :]
        if not (_runs_on(before[-1:], case[0]) or _runs_on(after[:1], case[-1])):
            return before + after, True
    return text, False


def _runs_on(neighbour: str, end: str) -> bool:
    return neighbour.isdigit() if end.isdigit() else neighbour.isalpha()


def set_label(path: Sequence[str]) -> str:
    """Name a set by its `set_path`: `study.zip/masks_bob/7.png` is of `masks_bob`."""
    parts = [re.sub(OPENED_ARCHIVE, "", part, flags=re.IGNORECASE) for part in path]
    telling = max((at for at, part in enumerate(parts) if not is_layout_folder(part)), default=0)
    return "/".join(dict.fromkeys(parts[telling:]))[-100:] or "masks"


def find_replicates(paths: Sequence[list[str]], cases: Sequence[Hashable]) -> list[str]:
    """Name the replicate of each `set_path`, or give empty names where they are one set, in folds or not."""
    seeds = ["/".join(found[0] for found in re.finditer(_SEED, "/".join(path))) for path in paths]
    if len(set(seeds)) > 1 and all(seeds) and len(set(cases)) < len(cases):
        return seeds
    labels = [""] * len(paths)
    for folds in (_FOLD, "$^"):  # Folds that each predict every case, as on a test set, are replicates.
        counts = Counter(zip(cases, labels, strict=True))
        if sum(count > 1 for count in counts.values()) * 2 <= len(counts):
            break
        labels = _differences([[re.sub(folds, "", part).strip(" _.-") for part in path] for path in paths])
    if len({re.sub(r"\d+", "", label) for label in labels}) > 1:
        some = ", ".join(sorted(each or "the rest" for each in set(labels))[:5])
        raise InputError(
            f"These are several sets of predictions ({some}). "
            "Import each under its own name, or call the folders seed1, seed2 and so on if they are replicates."
        )
    return labels


def _differences(paths: list[list[str]]) -> list[str]:
    common = set(paths[0]).intersection(*paths)
    return ["/".join(part for part in path if part and part not in common)[-200:] for path in paths]
