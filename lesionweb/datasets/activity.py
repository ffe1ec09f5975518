"""The log of who imported, edited, exported, shared and deleted what."""

from lesionweb.accounts.models import User
from lesionweb.datasets.models import Activity, Dataset

LONGEST_DETAIL = 1000


def record(user: User | None, dataset: Dataset | None, action: str, detail: str = "") -> None:
    """Log an action. It is a verb in the past tense, such as "exported", and `detail` is its object.

    There is no user for a command, and no dataset for what concerns accounts.
    """
    Activity.objects.create(
        user=user,
        username=user.username if user else "",
        dataset=dataset,
        dataset_name=dataset.name if dataset else "",
        action=action,
        detail=detail.replace("\0", "")[:LONGEST_DETAIL],
    )
