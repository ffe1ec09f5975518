from lesionweb.datasets.models.activity import Activity
from lesionweb.datasets.models.agreements import Agreement
from lesionweb.datasets.models.cases import Case, Reference, Tag
from lesionweb.datasets.models.confirmations import Confirmation
from lesionweb.datasets.models.datasets import Dataset, Membership, Role
from lesionweb.datasets.models.facets import FacetCounts
from lesionweb.datasets.models.imports import Import, ImportItem, Part

__all__ = [
    "Activity",
    "Agreement",
    "Case",
    "Confirmation",
    "Dataset",
    "FacetCounts",
    "Import",
    "ImportItem",
    "Membership",
    "Part",
    "Reference",
    "Role",
    "Tag",
]
