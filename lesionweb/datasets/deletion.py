"""Delete rows together with their stored files."""

from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.deletion import Collector

from lesionweb.orphans import NAMES_PER_QUERY, files_of, remove_unused


def delete_with_files(rows: QuerySet[Any]) -> None:
    """Delete `rows` and all that depends on them, and once that has committed, the files that only they used.

    A crash between the two leaves files without rows, which the sweep removes; never rows without files.
    """
    with transaction.atomic():
        collector = Collector(using=rows.db, origin=rows)
        collector.collect(rows.model._base_manager.filter(pk__in=list(rows.values_list("pk", flat=True))))
        names = {name for doomed in collector.fast_deletes for name in files_of(doomed)}
        for model, instances in collector.data.items():
            for batch in batched((instance.pk for instance in instances), NAMES_PER_QUERY):
                names.update(files_of(model._base_manager.filter(pk__in=batch)))
        collector.delete()
        transaction.on_commit(lambda: remove_unused(names), robust=True)
