"""The words and codes that public datasets use for a diagnosis."""

import re

BENIGN, MALIGNANT = "benign", "malignant"

# Actinic keratosis has no class: ISIC calls it indeterminate, and HAM10000's `akiec` includes Bowen's disease.
_DIAGNOSES = {
    "melanoma": (MALIGNANT, "mel", "melanomas", "malignant melanoma"),
    "nevus": (BENIGN, "nv", "nevi", "naevus", "naevi", "melanocytic nevus", "melanocytic nevi"),
    "common nevus": (BENIGN, "common nevi"),
    "atypical nevus": (BENIGN, "atypical nevi", "dysplastic nevus"),
    "seborrheic keratosis": (BENIGN, "sk", "seborrhoeic keratosis"),
    "benign keratosis": (BENIGN, "bkl", "pigmented benign keratosis"),
    "basal cell carcinoma": (MALIGNANT, "bcc"),
    "squamous cell carcinoma": (MALIGNANT, "scc"),
    "actinic keratosis": ("", "ak", "akiec"),
    "dermatofibroma": (BENIGN, "df"),
    "vascular lesion": (BENIGN, "vasc"),
}
_SPELLINGS = {spelling: name for name, (_, *others) in _DIAGNOSES.items() for spelling in (name, *others)}

PH2_CODES = {"0": "common nevus", "1": "atypical nevus", "2": "melanoma"}


def diagnosis_named(word: str) -> str:
    """Return the diagnosis that a word or code stands for, or nothing if it is not a known one."""
    return _SPELLINGS.get(re.sub(r"[\s_-]+", " ", word).strip().lower(), "")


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
