"""Read and write the queries by which review pages lead to each other."""

from django.db.models import Model, QuerySet
from django.http import Http404, QueryDict
from django.shortcuts import get_object_or_404


def chosen[Row: Model](rows: QuerySet[Row], pk: str) -> Row | None:
    """Return the row that a form or a query names, or None if it names none."""
    if pk and not pk.isdecimal():
        raise Http404
    return get_object_or_404(rows, pk=pk) if pk else None


def changed_query(query: QueryDict, **changes: object) -> str:
    """Return a URL's query with some values replaced, and without those that are empty or None."""
    changed = QueryDict(mutable=True)
    for key, values in (dict(query.lists()) | {key: [value] for key, value in changes.items()}).items():
        changed.setlist(key, [str(value) for value in values if value])
    return changed.urlencode()
