"""Decide which files are photos and which are masks.

Names and folders decide. Where they leave it open, the files that are named alike form a series, which gets one role
once a few of its files have been looked at. Every file is checked against its role when it is decoded.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, Literal

from segmentation.errors import InputError
from segmentation.io.appearance import Appearance, appearance
from segmentation.io.colour_maps import colour_map_levels
from segmentation.io.decoding import one_page
from segmentation.io.masks import check_start
from segmentation.io.names import Name, mask_stems
from segmentation.io.pairing import CaseIndex
from segmentation.io.pictures import Picture, read_picture
from segmentation.io.questions import Question
from segmentation.io.rules import words_of
from segmentation.photo import BASE_SIDE

if TYPE_CHECKING:
    from segmentation.io.plan import File

type Role = Literal["photo", "mask", "table", "passed"]
type Expected = Literal["dataset", "photos", "references", "predictions"]

SAMPLES = 3
SHARED_WORD = 0.2
"""A first or last word that this share of a folder's names have says what they are, and not which case."""

_ROLES: dict[str, Role] = {"picture": "photo", "mask": "mask", "table": "table", "other": "passed"}


def look_at(files: Sequence[File], expected: Expected) -> dict[int, Appearance]:
    """Decode a few files of each series whose role is open, and return their appearance by their place in `files`."""
    series, looks = _open_series(files), {}
    alone = len(series) == 1 and len(series[0]) == sum(_named_role(file) in ("photo", "mask") for file in files)
    if alone and expected in ("references", "predictions"):
        return {}
    for at in sorted(at for members in series for at in _samples(members)):
        with suppress(InputError):  # It fails again when it is used, and is reported then.
            content = one_page(files[at].entry.read(check_start), files[at].reading.page or 1)
            picture = read_picture(BytesIO(content), BASE_SIDE)
            looks[at] = _appearance(picture)
            if looks[at] is Appearance.PHOTO and expected == "predictions":
                looks[at] = Appearance.PHOTO if colour_map_levels(picture.pixels) is None else Appearance.GREY
    return looks


def check_photo(picture: Picture) -> None:
    """Ask before a drawing becomes a case. A blank frame from a camera is a photo, if a useless one."""
    look = _appearance(picture)
    plain = look is Appearance.BLANK and picture.format not in ("JPEG", "HEIF", "DICOM")
    if look is Appearance.DRAWN or (plain and (picture.pixels.max() == 0 or picture.pixels.min() == 255)):
        raise Question("role", "It is named like a photo, but looks like a mask. Which is it?")


def _appearance(picture: Picture) -> Appearance:
    return appearance(picture.pixels, lossy=picture.format in ("JPEG", "HEIF"))


def decide_roles(
    files: Sequence[File], expected: Expected, looks: Mapping[int, Appearance], known: Iterable[Name]
) -> list[Role]:
    roles = [_named_role(file) for file in files]
    twins_only = []
    for members in _open_series(files):
        seen = {looks[at] for at in _samples(members) if at in looks}
        verdict = _verdict(files[members[0]].name, seen, expected)
        if verdict == "mask if paired":
            twins_only.append(members)
        for at in members:
            roles[at] = "photo" if verdict == "photo" else "mask"
    if twins_only:
        index: CaseIndex[Name] = CaseIndex()
        for name in (*known, *(file.name for file, role in zip(files, roles, strict=True) if role == "photo")):
            index.add(name, name)
        for members in twins_only:
            names = [files[at].name for at in members]
            pairs = zip(names, index.match(names, "reference"), strict=True)
            if not any(match and not match.doubt and match.name.file != name.file for name, match in pairs):
                for at in members:
                    roles[at] = "photo"
    if expected in ("references", "predictions") and "mask" not in roles:
        return ["mask" if role == "photo" else role for role in roles]  # Each is then refused, with the cause.
    return roles


def _named_role(file: File) -> Role:
    if file.entry.declared:
        return file.entry.declared.role
    return "mask" if file.name.kind == "picture" and file.name.place.of_masks else _ROLES[file.name.kind]


def _verdict(name: Name, seen: set[Appearance], expected: Expected) -> Literal["photo", "mask", "mask if paired"]:
    if expected in ("references", "predictions"):
        like_photos = {Appearance.PHOTO} if expected == "predictions" else {Appearance.PHOTO, Appearance.GREY}
        beside_masks = name.from_camera and name.hint != "mask" and Appearance.FLAT in seen
        return "photo" if (seen and seen <= like_photos) or beside_masks else "mask"
    if not seen:
        return "mask" if name.hint == "mask" and not name.from_camera else "photo"
    if Appearance.PHOTO in seen:
        return "photo"
    if Appearance.DRAWN in seen and (name.hint == "mask" or seen <= {Appearance.DRAWN, Appearance.BLANK}):
        return "mask if paired" if name.hint == "photo" else "mask"
    if name.from_camera or (Appearance.GREY in seen and name.hint != "mask"):
        return "photo"
    return "mask" if name.hint == "mask" and Appearance.GREY not in seen else "mask if paired"


def _open_series(files: Sequence[File]) -> list[list[int]]:
    """Group the pictures that are not plainly masks by their folders, extension, and first and last word."""
    pictures = [at for at, file in enumerate(files) if file.name.kind == "picture" and not file.entry.declared]
    in_mask_folders = {at for at in pictures if files[at].name.place.of_masks}
    elsewhere = {files[at].name.stem for at in pictures if at not in in_mask_folders} if in_mask_folders else set()
    # Photos lie in a folder called `masks` too: the masks beside them then say so again, or are not a camera's files.
    marked = {
        (name.place, stem)
        for name in (file.name for file in files if in_mask_folders and file.name.place.of_masks)
        for stem in mask_stems(name.stem)[1:]
    }
    folders: dict[object, list[int]] = defaultdict(list)
    for at in pictures:
        name = files[at].name
        beside = name.from_camera or (name.place, name.stem) in marked
        if at not in in_mask_folders or (beside and name.stem not in elsewhere):
            folder = re.sub(r"\d+", "#", files[at].entry.path.rpartition("/")[0])
            folders[folder, name.extension.lower(), name.hint].append(at)
    return [members for together in folders.values() for members in _by_words(files, together)]


def _by_words(files: Sequence[File], together: list[int]) -> Iterable[list[int]]:
    def ends(at: int) -> tuple[str, str, int]:
        words = words_of(files[at].name.stem) or ("",)
        return words[0], words[-1], len(words)

    firsts, lasts = Counter[str](), Counter[str]()
    for first, last, _ in map(ends, together):
        firsts[first] += 1
        lasts[last] += 1
    enough = max(2, SHARED_WORD * len(together))
    series: dict[object, list[int]] = defaultdict(list)
    for at in together:
        first, last, count = ends(at)
        series[first if firsts[first] >= enough else "", last if lasts[last] >= enough else "", count].append(at)
    return series.values()


def _samples(members: list[int]) -> set[int]:
    return {members[(len(members) - 1) * step // (SAMPLES - 1)] for step in range(SAMPLES)}
