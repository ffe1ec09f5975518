"""What a file's path says: whether it is a photo, a mask or a table, of which case, in which split and class."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from segmentation.io.diagnoses import class_folder

Kind = Literal["picture", "mask", "table", "other"]

_PICTURE = r"\.(jpe?g|jfif|png|bmp|tiff?|webp|gif|hei[cf])$"
OPENED_ARCHIVE = r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$"
_ARCHIVE = rf"{OPENED_ARCHIVE}|\.(rar|7z)$"
_GAP = r"[ _.\-]"

_MASK_WORD = r"segmentations?|masks?|gt|ground_?truth|pred|predicted|predictions?"
_LOOSE_MASK_WORD = r"lesion|seg|segmented|labels?|truth|annotations?|prob|probs|probability|output|binary|expert|novice"
_PHOTO_WORD = r"images?|imgs?|photos?|orig|original|input|dermoscopic"
_ANY_MASK_WORD = f"{_MASK_WORD}|{_LOOSE_MASK_WORD}"

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation"), "validation"
)
_MASK_FOLDER = re.compile(rf"{_ANY_MASK_WORD}|preds|segs|ground|ann|outputs|targets?")
_PHOTO_FOLDER = re.compile(rf"{_PHOTO_WORD}|data|inputs|originals|pictures|jpegimages")
_FILLER = re.compile(r"(isic|isbi|part|task|v|ham|fold)\d*|\d+|set|dataset|split|and")


@dataclass(frozen=True, slots=True)
class Name:
    """A path, understood. A `picture` is a photo unless its pixels show a mask; a `mask` is one for certain."""

    kind: Kind
    stem: str
    folders: tuple[str, ...] = ()
    """The folders that tell this file from its namesakes, outermost first, without those like `images`."""
    split: str = ""
    category: str = ""
    """The diagnosis or class that a folder gives."""
    mask_hint: bool = False
    """The name suggests a mask, in words that a photo's name may also have."""
    reason: str = ""
    """Why a file of the kind `other` is passed over."""


def is_archive(path: str) -> bool:
    return bool(re.search(_ARCHIVE, path, re.IGNORECASE))


def is_clutter(path: str) -> bool:
    """Tell the files that operating systems and programs leave in folders."""
    return bool(re.search(r"(^|/)(__macosx/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)", path, re.IGNORECASE))


def is_layout_folder(folder: str) -> bool:
    """Tell whether a folder's name says only what it holds, as `masks`, `val` and `melanoma` do."""
    meaning = _folder(folder)
    return bool(meaning.split or meaning.category or (meaning.role and not meaning.own and folder.lower() != "data"))


def parse_name(path: str) -> Name:
    """Understand a relative path with forward slashes."""
    *parents, file = path.split("/")
    meanings = [_folder(parent) for parent in parents]
    stem, pictures = re.subn(_PICTURE, "", file, flags=re.IGNORECASE)
    is_array = file.lower().endswith(".npy")
    stem = strip_extension(file[:-4] if is_array else stem)
    if reason := _reason_to_pass_over(path, stem, parents, is_picture=bool(pictures or is_array)):
        return Name("other", stem, reason=reason)

    role = next((meaning for meaning in reversed(meanings) if meaning.role), _Folder())
    own = list(dict.fromkeys(meaning.own for meaning in meanings if meaning.own))
    named_mask = bool(re.search(rf"(^|{_GAP})({_MASK_WORD})$", stem, re.IGNORECASE))
    hinted = role.role == "mask" or len(mask_stems(stem)) > 1
    if own and re.fullmatch(f"{_ANY_MASK_WORD}|{_PHOTO_WORD}", stem, re.IGNORECASE):  # case7/image.jpg, case7/mask.png
        hinted = hinted or not re.fullmatch(_PHOTO_WORD, stem, re.IGNORECASE)
        stem = own.pop()
    in_mask_folder = bool(meanings) and meanings[-1].role == "mask" and meanings[-1].certain
    kind: Kind = (
        "table" if not (pictures or is_array) else "mask" if is_array or named_mask or in_mask_folder else "picture"
    )
    split = next((meaning.split for meaning in reversed(meanings) if meaning.split), "")
    category = next((meaning.category for meaning in reversed(meanings) if meaning.category), "")
    return Name(kind, stem, tuple(own), split, category, mask_hint=hinted)


def strip_extension(name: str) -> str:
    return re.sub(_PICTURE, "", name, flags=re.IGNORECASE) or name


def mask_stems(stem: str) -> list[str]:
    """List what a mask's photo may be called, longest first: `a_pred_mask`, `a_pred`, `a`."""
    stems = [stem]
    while match := (
        re.fullmatch(rf"(.+){_GAP}(?:{_ANY_MASK_WORD})\d*", stems[-1], re.IGNORECASE)
        or re.fullmatch(rf"(.+){_GAP}(?:{_MASK_WORD})\d*{_GAP}.*", stems[-1], re.IGNORECASE)
        or re.fullmatch(r"(.*\d)(?:mask|gt|seg|pred)", stems[-1], re.IGNORECASE)
        or re.fullmatch(rf"(?:{_MASK_WORD}|seg|label)(?:{_GAP}|(?=\d))(.+)", stems[-1], re.IGNORECASE)
    ):
        stems.append(strip_extension(match[1].rstrip(" _.-") or match[1]))
    return stems


def photo_stem(stem: str) -> str:
    """Drop a word that only says "photo", so that `img_7` can meet `mask_7`."""
    pattern = rf"^({_PHOTO_WORD})({_GAP}|(?=\d))|{_GAP}({_PHOTO_WORD})$"
    return re.sub(pattern, "", stem, flags=re.IGNORECASE) or stem


def split_named(word: str) -> str:
    """Return `train`, `validation` or `test` for their usual spellings, and otherwise nothing."""
    return _SPLITS.get(word.lower(), "")


def _reason_to_pass_over(path: str, stem: str, parents: list[str], *, is_picture: bool) -> str:
    if is_clutter(path):
        return "A hidden or system file."
    if is_picture:
        if re.search(r"_superpixels?$", stem, re.IGNORECASE):
            return "An ISIC superpixel picture, not a photo or a lesion mask."
        if re.search(r"_attribute_", stem, re.IGNORECASE):
            return "An ISIC attribute mask, not a lesion mask."
        if (parents and re.fullmatch(r"IMD\d+_roi", parents[-1], re.IGNORECASE)) or re.search(r"_R\d+_Label", stem):
            return "A PH2 colour region, not a lesion mask."
        return ""
    if re.match(r"licen[cs]e|attribution|readme|copying|citation", stem, re.IGNORECASE):
        return "A licence or a read-me."
    if re.search(r"\.(csv|tsv|txt|xlsx|xlsm|xls|ods)$", stem, re.IGNORECASE):
        return ""
    return "Not a picture, a table or an archive."


@dataclass(frozen=True)
class _Folder:
    own: str = ""
    role: Literal["", "photo", "mask"] = ""
    certain: bool = False
    split: str = ""
    category: str = ""


@lru_cache(maxsize=4096)
def _folder(folder: str) -> _Folder:
    folder = re.sub(_ARCHIVE, "", folder, flags=re.IGNORECASE)
    if category := class_folder(folder):
        return _Folder(own=folder, category=category)
    if split := split_named(re.sub(r"(?i)_?(data)?set$", "", folder)):
        return _Folder(split=split)
    words = [word for word in re.split(rf"{_GAP}+", folder) if word]
    masks = [word for word in words if _MASK_FOLDER.fullmatch(word.lower())]
    photos = [word for word in words if _PHOTO_FOLDER.fullmatch(word.lower())]
    splits = [word for word in words if split_named(word)]
    rest = [word for word in words if word not in masks + photos + splits]
    plain = all(_FILLER.fullmatch(word.lower()) for word in rest)
    if not (masks or photos or (splits and plain)):
        return _Folder(own=folder)
    # `lesion_segmentation` or `images_and_masks` may well be the folder of a whole dataset.
    certain = plain and not photos and bool(re.search(r"(?i)masks?|gt|truth|labels|pred", "".join(masks)))
    return _Folder(
        own=""
        if plain and not (rest and all(word.isdigit() for word in rest))
        else "_".join(rest if plain else rest + splits),
        role="mask" if masks else "photo" if photos else "",
        certain=certain,
        split=split_named(splits[0]) if plain and len(splits) == 1 else "",
    )
