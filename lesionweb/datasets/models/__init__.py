from lesionweb.datasets.models.activity import Activity
from lesionweb.datasets.models.cases import Case, Reference, Tag
from lesionweb.datasets.models.datasets import Dataset, Membership, Role

__all__ = ["Activity", "Case", "Dataset", "Membership", "Reference", "Role", "Tag"]
