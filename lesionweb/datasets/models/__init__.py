from lesionweb.datasets.models.cases import Case, Reference, Tag
from lesionweb.datasets.models.datasets import Dataset, Membership, Role

__all__ = ["Case", "Dataset", "Membership", "Reference", "Role", "Tag"]
