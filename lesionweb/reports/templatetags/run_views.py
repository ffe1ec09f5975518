"""Keep the reader's choices from one tab of a run to the next."""

from urllib.parse import urlencode

from django import template
from django.http import QueryDict

register = template.Library()

_CHOICES = ("metric", "method", "cohort", "group", "gross", "flattering", "missing")


@register.filter
def report_choices(query: QueryDict) -> list[tuple[str, str]]:
    """What a gallery carries along unseen."""
    return [(name, value) for name in _CHOICES for value in query.getlist(name) if value]


@register.simple_tag
def view_query(query: QueryDict, *also: str) -> str:
    filters = [(name, value) for name in ("where", "q", "tag", *also) for value in query.getlist(name) if value]
    return urlencode([*filters, *report_choices(query)])
