"""Tags and filters that every template has."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from pydantic_core import to_json

from lesionweb.datasets.access import role_in
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.datasets.models import Case, Dataset, Role
from segmentation.results.attributes import Condition

register = template.Library()


@register.simple_tag(takes_context=True)
def tab(context: dict[str, Any], label: str, view: str, *args: object, query: str = "") -> str:
    """A navigation link, marked as current on its own page or where the page sets `current_tab` to its label."""
    path = reverse(view, args=args)
    current = context["request"].path == path or context.get("current_tab") == label
    href = f"{path}?{query}" if query else path
    return format_html('<a href="{}" aria-current="{}">{}</a>', href, "page" if current else "false", label)


@register.simple_tag(takes_context=True)
def may(context: dict[str, Any], role: str, dataset: Dataset) -> bool:
    """Whether the user has at least `role` there: `{% may "editor" dataset as can_edit %}`."""
    held = role_in(context["request"].user, dataset)
    return held is not None and held >= Role[role.upper()]


@register.simple_tag(takes_context=True)
def attributes_of(context: dict[str, Any], case: Case) -> list[tuple[str, str, bool]]:
    """Those that the user may see, each with its value and whether it is private."""
    seen, privacy = Privacy.towards(context["request"].user, case.dataset), Privacy.of(case.dataset)
    return [(name, value, privacy.hides(name)) for name, value in seen.public(case.attributes).items()]


@register.filter
def svg_path(outline: list[list[float]] | None) -> str:
    """An outline as path data, for an SVG whose view box is `0 0 1 1`."""
    # A gallery has some 100,000 numbers, and JSON's writer is several times as fast as `str`.
    return "".join(f"M{to_json(ring)[1:-1].decode()}Z" for ring in outline or ())


@register.filter
def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def menus(case_filter: CaseFilter, facets: Iterable[tuple[str, list[tuple[str, int]]]]) -> list[dict[str, Any]]:
    """A menu for each attribute that varies, and one for each further condition, so that a form keeps them all."""
    unshown = {str(each).casefold(): each for each in case_filter.where}
    found: list[dict[str, Any]] = []
    for key, values in facets:
        options = [_option(Condition(key, value), f" ({count:,})") for value, count in values]
        chosen = next((option for option in options if unshown.pop(option["value"].casefold(), None)), None)
        if chosen:
            chosen["selected"] = "selected"
        if chosen or len(options) > 1:
            found.append({"label": key.replace("_", " "), "options": options})
    for each in unshown.values():
        found.append({"label": each.attribute.replace("_", " "), "options": [_option(each) | {"selected": "selected"}]})
    return found


@register.filter
def applied(case_filter: CaseFilter) -> str:
    """Say what the folded menus hold."""
    return str(CaseFilter(case_filter.where, tag=case_filter.tag))


def _option(condition: Condition, count: str = "") -> dict[str, str]:
    sign = "" if condition.operator == "=" else f"{condition.operator} "
    return {"value": str(condition), "text": f"{sign}{condition.value_in_words}{count}"}
