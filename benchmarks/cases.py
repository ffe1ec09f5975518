"""Find the cases of ISIC 2017 and PH2 on disk, for the benchmarks."""

import os
from dataclasses import dataclass
from pathlib import Path

from segmentation.io.tables import read_table

REAL_DATA = Path(os.environ.get("LESIONWEB_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
PH2 = Path(os.environ.get("LESIONWEB_PH2", REAL_DATA / "PH2Dataset"))


@dataclass(frozen=True)
class Case:
    name: str
    photo: Path
    reference: Path


def isic_cases(folder: Path) -> list[Case]:
    """Pair each `ISIC_n.jpg` under `folder` with its `ISIC_n_segmentation.png`."""
    masks = {path.name.removesuffix("_segmentation.png"): path for path in folder.rglob("*_segmentation.png")}
    photos = sorted(folder.rglob("ISIC_*.jpg"), key=lambda path: path.name)
    return [Case(path.stem, path, masks[path.stem]) for path in photos if path.stem in masks]


def ph2_cases(folder: Path) -> list[Case]:
    """Pair each `IMDn.bmp` under `folder` with its `IMDn_lesion.bmp`."""
    masks = {path.name.removesuffix("_lesion.bmp"): path for path in folder.rglob("*_lesion.bmp")}
    return [Case(path.stem, path, masks[path.stem]) for path in sorted(folder.rglob("IMD???.bmp"))]


def diagnoses_in(folder: Path, pattern: str) -> dict[str, str]:
    """Return each case's diagnosis, from the tables under `folder` whose names match `pattern`."""
    records = (record for table in folder.rglob(pattern) for record in read_table(table.read_bytes()))
    return {record.case: record.attributes["diagnosis"] for record in records if "diagnosis" in record.attributes}
