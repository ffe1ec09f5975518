"""Tell apart the sets of masks that came together: raters, folds and seeds."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from segmentation.errors import InputError
from segmentation.io.names import OPENED_ARCHIVE, is_layout_folder, mask_stems, parse_name, split_named

_FOLD = r"(?i)(?<![a-z])(fold|split|cv|part|k|f)[ _.\-]?\d+|\d+[ _.\-]?fold"
_SEED = r"(?i)(?<![a-z])(seed|replicate|repeat|rep|run|trial)[ _.\-]?(\d+|[a-z](?![a-z]))"


def set_path(path: str) -> list[str]:
    """Return what is left of a mask's path without its case's name: the folders, and then any suffix."""
    name = parse_name(path)
    *folders, file = path.split("/")
    case, file = mask_stems(name.stem)[-1], file.rpartition(".")[0]
    own = re.escape(case) + (r"(?!\d)" if case[-1:].isdigit() else r"(?![^\W_])")
    suffix, named = re.subn(rf"(?<![^\W_]){own}", "", file, count=1, flags=re.IGNORECASE)
    if not (named and case.isdigit()):  # A case may have a folder of its own, but `2/2.png` is likelier of seed 2.
        folders = [re.sub(f"^{own}", "", folder, flags=re.IGNORECASE) for folder in folders]
    rests = (part.strip(" _.-") for part in (*folders, suffix))
    return [rest for rest in rests if rest and not split_named(rest) and rest.lower() != name.category]


def set_label(path: str) -> str:
    """Name the set that a mask belongs to: `masks_bob/7.png` is of `masks_bob`."""
    parts = [re.sub(OPENED_ARCHIVE, "", part, flags=re.IGNORECASE) for part in set_path(path)]
    telling = max((at for at, part in enumerate(parts) if not is_layout_folder(part)), default=0)
    return "/".join(dict.fromkeys(parts[telling:]))[-100:] or "masks"


def find_replicates(paths: Sequence[str], cases: Sequence[Hashable]) -> list[str]:
    """Name the replicate of each prediction, or give empty names where they are one set, in folds or not."""
    seeds = ["/".join(found[0] for found in re.finditer(_SEED, "/".join(set_path(path)))) for path in paths]
    if len(set(seeds)) > 1 and all(seeds) and len(set(cases)) < len(cases):
        return seeds
    labels = [""] * len(paths)
    for folds in (_FOLD, "$^"):  # Folds that each predict every case, as on a test set, are replicates.
        counts = Counter(zip(cases, labels, strict=True))
        if sum(count > 1 for count in counts.values()) * 2 <= len(counts):
            break
        labels = _differences([[re.sub(folds, "", part).strip(" _.-") for part in set_path(path)] for path in paths])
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
