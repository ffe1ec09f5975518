"""The words and codes that public datasets use for a diagnosis."""

import re
from functools import lru_cache

BENIGN, MALIGNANT = "benign", "malignant"

# Actinic keratosis has no class: ISIC calls it indeterminate, and HAM10000's `akiec` includes Bowen's disease.
_DIAGNOSES = {
    "melanoma": (MALIGNANT, "mel", "melanomas", "malignant melanoma"),
    "nevus": (BENIGN, "nv", "nevi", "naevus", "naevi", "melanocytic nevus", "melanocytic nevi"),
    "common nevus": (BENIGN, "common nevi"),
    "atypical nevus": (BENIGN, "atypical nevi", "dysplastic nevus"),
    "seborrheic keratosis": (BENIGN, "sk", "seborrhoeic keratosis"),
    "benign keratosis": (BENIGN, "bkl", "pigmented benign keratosis"),
    "lichenoid keratosis": (BENIGN, "lplk", "lichen planus like keratosis"),
    "solar lentigo": (BENIGN,),
    "lentigo": (BENIGN, "lentigo nos", "lentigo simplex", "ink spot lentigo"),
    "basal cell carcinoma": (MALIGNANT, "bcc"),
    "squamous cell carcinoma": (MALIGNANT, "scc"),
    "actinic keratosis": ("", "ak", "akiec", "solar or actinic keratosis"),
    "dermatofibroma": (BENIGN, "df"),
    "vascular lesion": (BENIGN, "vasc", "hemangioma", "angioma", "angiokeratoma", "pyogenic granuloma"),
}
_STAGE = re.compile(r" (invasive|in situ|metastasis|nos)( .*)?$")
"""The ISIC Archive's terms go on so: `Melanoma Invasive`, `Squamous cell carcinoma, NOS`."""
_FINER_TERM = re.compile(r"(nevus|basal cell carcinoma|seborrheic keratosis|dermatofibroma|hemangioma), .+")
_SPELLINGS = {spelling: name for name, (_, *others) in _DIAGNOSES.items() for spelling in (name, *others)}

PH2_CODES = {"0": "common nevus", "1": "atypical nevus", "2": "melanoma"}


@lru_cache(maxsize=1024)
def diagnosis_named(word: str) -> str:
    """Return the diagnosis that a word or code stands for, or nothing if it is not a known one."""
    word = _FINER_TERM.sub(r"\1", word.rpartition(":")[2].strip().lower())
    word = re.sub(r"[\s_,-]+", " ", word).strip()
    return _SPELLINGS.get(word) or _SPELLINGS.get(_STAGE.sub("", word), "")


def is_finer(word: str) -> bool:
    """Tell a term that says more than the diagnosis that it counts as."""
    return bool(diagnosis_named(word)) and re.sub(r"[\s_-]+", " ", word).strip().lower() not in _SPELLINGS


def class_folder(folder: str) -> str:
    """Return the diagnosis or class that a folder is named after, if any."""
    return folder.lower() if folder.lower() in (BENIGN, MALIGNANT) else diagnosis_named(folder)


def describe(category: str) -> dict[str, str]:
    """Return the attributes that a diagnosis or a class implies."""
    if category.lower() in (BENIGN, MALIGNANT):
        return {"class": category.lower()}
    name = diagnosis_named(category)
    attributes = {"diagnosis": name or category, "class": _DIAGNOSES[name][0] if name else ""}
    return {key: value for key, value in attributes.items() if value}
