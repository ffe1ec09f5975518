"""What one path says on its own: the kind of file, its case, its split and its class."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from segmentation.io.diagnoses import class_folder, describe

type Kind = Literal["picture", "mask", "table", "other"]
type Hint = Literal["", "photo", "mask"]

OPENED_ARCHIVE = r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$"
_ARCHIVE = re.compile(rf"{OPENED_ARCHIVE}|\.(rar|7z)$", re.IGNORECASE)
PHOTO_SUFFIX = re.compile(r"\.(jpe?g|jfif|png|bmp|tiff?|webp|gif|hei[cf]|dcm)$", re.IGNORECASE)
_CAMERA_FORMAT = re.compile(r"\.(jpe?g|jfif|hei[cf]|dcm)$", re.IGNORECASE)
_ARRAY = re.compile(r"\.(np[yz]|nii(\.gz)?)$", re.IGNORECASE)
_CLUTTER = re.compile(r"(^|/)(__macosx/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_GAP = r"[ _.\-]"

_MASK_WORD = r"segmentations?|masks?|gt|ground_?truth|pred|predicted|predictions?"
_LOOSE_MASK_WORD = (
    r"lesion|seg|segmented|labels?|truth|annotations?|prob|probs|probability|output|binary|expert|novice"
    r"|contours?|outlines?"
)
_ANY_MASK_WORD = f"{_MASK_WORD}|{_LOOSE_MASK_WORD}"
_PHOTO_WORD = r"images?|imgs?|photos?|orig|original|input|dermoscopic"

_ENDS_AS_MASK = re.compile(rf"(^|{_GAP})({_MASK_WORD})$", re.IGNORECASE)
_NAMELESS = re.compile(rf"(({_ANY_MASK_WORD}|{_PHOTO_WORD})({_GAP}|$))+", re.IGNORECASE)
_AROUND_PHOTO = re.compile(rf"^({_PHOTO_WORD})({_GAP}|(?=\d))|{_GAP}({_PHOTO_WORD})$", re.IGNORECASE)
_AROUND_MASK = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(.+){_GAP}(?:{_ANY_MASK_WORD})\d*",
        rf"(.+){_GAP}(?:{_MASK_WORD})\d*{_GAP}.*",
        r"(.*\d)(?:mask|gt|seg|pred)",
        rf"(?:{_MASK_WORD}|seg|label)(?:{_GAP}|(?=\d))(.+)",
    )
]
_HAS_MASK_WORD = re.compile(_ANY_MASK_WORD, re.IGNORECASE)
_COUNTER = re.compile(rf"((_?dsc[nf]?|_mg|cimg|pic|picture|scan|p|{_PHOTO_WORD}){_GAP}?\d+|\d{{1,4}})", re.IGNORECASE)

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation"), "validation"
)
_MASK_FOLDER = re.compile(rf"{_ANY_MASK_WORD}|preds|segs|ground|ann|outputs|targets?")
_PHOTO_FOLDER = re.compile(rf"{_PHOTO_WORD}|data|inputs|originals|pictures")
_FILLER = re.compile(r"(isic|isbi|part|task|v|ham|fold)\d*|\d+|set|dataset|split|and")
_TOOLS_FOLDERS = {
    "jpegimages": "images",
    "segmentationclass": "masks",
    "segmentationobject": "masks",
    "imagestr": "train_images",
    "labelstr": "train_labels",
    "imagests": "test_images",
    "labelsts": "test_labels",
}
"""Pascal VOC's and nnU-Net's."""

_NOT_A_LESION = {
    re.compile(r"_superpixels?\.\w+$", re.IGNORECASE): "An ISIC superpixel picture, not a photo or a lesion mask.",
    re.compile(r"_attribute_[^/]*$", re.IGNORECASE): "An ISIC attribute mask, not a lesion mask.",
    re.compile(r"IMD\d+_roi/[^/]+$|_R\d+_Label[^/]*$", re.IGNORECASE): "A PH2 colour region, not a lesion mask.",
}


@dataclass(frozen=True, slots=True)
class Place:
    """What a file's folders say. Files that lie together share one."""

    folders: tuple[str, ...] = ()
    """Those that tell a file from its namesakes, outermost first, without the likes of `images` and `test`."""
    root: str = ""
    """The outermost, if it is one of `folders`: the archive or folder that was handed over."""
    sets: tuple[str, ...] = ()
    """Those of `folders` that also say what they hold, as `masks_bob` does."""
    split: str = ""
    category: str = ""
    """The diagnosis or class."""
    fold: str = ""
    hint: Hint = ""
    of_masks: bool = False
    """The innermost is called `masks`, or as plainly."""

    @property
    def attributes(self) -> dict[str, str]:
        """What lying here says of a case."""
        named = {"split": self.split, "fold": self.fold}
        return {key: text for key, text in named.items() if text} | describe(self.category)


@dataclass(frozen=True, slots=True)
class Name:
    """A path, understood. A `mask` is one by its own name; the plan decides what a `picture` is."""

    kind: Kind
    stem: str
    extension: str = ""
    place: Place = Place()
    hint: Hint = ""
    """What its words suggest, or else its folders'."""
    nameless: bool = False
    """It is called only `lesion` or `image_mask`, say, so its folder names its case."""
    reason: str = ""
    """Why a file of the kind `other` is passed over."""

    @property
    def file(self) -> str:
        return self.stem + self.extension

    @property
    def case(self) -> str:
        return self.place.folders[-1] if self.nameless else self.stem

    @property
    def from_camera(self) -> bool:
        return bool(_CAMERA_FORMAT.fullmatch(self.extension))

    @property
    def recurs(self) -> bool:
        """Whether unrelated photos often have such a name, as they have `IMG_0001` and `7`."""
        return self.nameless or bool(_COUNTER.fullmatch(self.stem))


def is_archive(path: str) -> bool:
    return bool(_ARCHIVE.search(path))


def is_clutter(path: str) -> bool:
    """Tell the files that operating systems and programs leave in folders."""
    return bool(_CLUTTER.search(path))


def is_layout_folder(folder: str) -> bool:
    """Tell whether a folder's name says only what it holds, as `masks`, `val` and `melanoma` do."""
    meaning = _folder(folder)
    return bool(meaning.split or meaning.category or (meaning.hint and not meaning.own and folder.lower() != "data"))


def parse_name(path: str) -> Name:
    """Understand a relative path with forward slashes."""
    parents, _, file = path.rpartition("/")
    array = _ARRAY.search(file)
    extension = array or PHOTO_SUFFIX.search(file)
    stem = strip_extension(file[: extension.start()] if extension else file)
    if reason := _reason_to_pass_over(path, stem, is_picture=bool(extension)):
        return Name("other", stem, reason=reason)
    place = _place(parents)
    if not extension:
        return Name("table", stem, place=place)
    kind: Kind = "mask" if array or _ENDS_AS_MASK.search(stem) else "picture"
    nameless = bool(place.folders and _NAMELESS.fullmatch(stem))
    hint = place.hint
    if kind == "mask" or len(mask_stems(stem)) > 1 or (nameless and _HAS_MASK_WORD.search(stem)):
        hint = "mask"
    return Name(kind, stem, _shared(extension[0]), place, hint, nameless)


def strip_extension(name: str) -> str:
    return PHOTO_SUFFIX.sub("", name) or name


def mask_stems(stem: str) -> list[str]:
    """List what a mask's photo may be called, longest first: `a_pred_mask`, `a_pred`, `a`."""
    stems = [stem]
    while _HAS_MASK_WORD.search(stems[-1]):
        if not (match := next(filter(None, (pattern.fullmatch(stems[-1]) for pattern in _AROUND_MASK)), None)):
            break
        stems.append(strip_extension(match[1].rstrip(" _.-") or match[1]))
    return stems


def photo_stem(stem: str) -> str:
    """Drop a word that only says "photo", so that `img_7` can meet `mask_7`."""
    return _AROUND_PHOTO.sub("", stem) or stem


def split_named(word: str) -> str:
    """Return `train`, `validation` or `test` for their usual spellings, and otherwise nothing."""
    return _SPLITS.get(unicodedata.normalize("NFKC", word).lower().removesuffix("."), "")


def _reason_to_pass_over(path: str, stem: str, *, is_picture: bool) -> str:
    if is_clutter(path):
        return "A hidden or system file."
    if is_picture:
        return next((reason for pattern, reason in _NOT_A_LESION.items() if pattern.search(path)), "")
    if re.match(r"licen[cs]e|attribution|readme|copying|citation", stem, re.IGNORECASE):
        return "A licence or a read-me."
    if stem.lower() in ("_classes.csv", "labelmap.txt"):
        return "A list of classes, not of cases."
    if re.search(r"\.(csv|tsv|txt|xlsx|xlsm|xls|ods)$", stem, re.IGNORECASE):
        return ""
    return "Not a picture, a table or an archive."


_shared = lru_cache(maxsize=64)(str)
"""One copy of each extension serves thousands of names."""


@dataclass(frozen=True)
class _Folder:
    own: str = ""
    hint: Hint = ""
    of_masks: bool = False
    split: str = ""
    category: str = ""


@lru_cache(maxsize=4096)
def _place(parents: str) -> Place:
    meanings = [_folder(parent) for parent in parents.split("/") if parent]
    inwards = meanings[::-1]
    folds = re.findall(rf"(?i)(?:^|/)fold{_GAP}?0*(\d+)(?=/|$)", parents)
    return Place(
        folders=tuple(dict.fromkeys(meaning.own for meaning in meanings if meaning.own)),
        root=meanings[0].own if meanings else "",
        sets=tuple(meaning.own for meaning in meanings if meaning.own and meaning.hint),
        split=next((meaning.split for meaning in inwards if meaning.split), ""),
        category=next((meaning.category for meaning in inwards if meaning.category), ""),
        fold=folds[-1] if folds else "",
        hint=next((meaning.hint for meaning in inwards if meaning.hint), ""),
        of_masks=bool(meanings) and meanings[-1].of_masks,
    )


@lru_cache(maxsize=4096)
def _folder(folder: str) -> _Folder:
    folder = _ARCHIVE.sub("", folder)
    folder = _TOOLS_FOLDERS.get(folder.lower(), folder)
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
    numbered = rest and all(word.isdigit() for word in rest)
    return _Folder(
        own="" if plain and not numbered else "_".join(rest if plain else rest + splits),
        hint="mask" if masks else "photo" if photos else "",
        # `lesion_segmentation` or `images_and_masks` may well be the folder of a whole dataset.
        of_masks=plain and not photos and bool(re.search(r"(?i)masks?|gt|truth|labels|pred", "".join(masks))),
        split=split_named(splits[0]) if plain and len(splits) == 1 else "",
    )
