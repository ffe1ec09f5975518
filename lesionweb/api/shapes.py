"""What many routes take or give: text, a filter of cases, and a page of rows."""

from collections.abc import Callable
from typing import Annotated, Any

from django.db.models import Model, QuerySet
from django.http import HttpRequest, QueryDict
from ninja import Field, Schema
from pydantic import ConfigDict

from lesionweb.datasets.cases.filters import CaseFilter

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class Strict(Schema):
    """A misspelt field is refused. Passed over, it would quietly give another result."""

    model_config = ConfigDict(extra="forbid")


class Cases(Schema):
    where: list[Text] = Field(
        [], description="Each as `split=test` or `ita<41`. Values of one attribute are alternatives."
    )
    q: Text = Field("", description="Part of a case's name or notes.")
    tag: Text = ""

    def case_filter(self) -> CaseFilter:
        query = QueryDict(mutable=True)
        query.update({"q": self.q, "tag": self.tag})
        query.setlist("where", self.where)
        return CaseFilter.from_query(query)


class Paging(Schema):
    after: int = Field(0, ge=0, lt=2**63, description="Set by `next`.")
    limit: int = Field(100, ge=1, le=1000)


class Page[Item](Schema):
    items: list[Item]
    next: str | None = Field(description="The URL of the next page, or null on the last.")


def page_of[Row: Model](
    request: HttpRequest, rows: QuerySet[Row], paging: Paging, shape: Callable[[Row], object] = lambda row: row
) -> dict[str, Any]:
    """Page by id: the last page costs what the first does, and rows added meanwhile shift nothing."""
    # Ids first, or the database joins every row before it sorts them.
    ids = list(rows.filter(pk__gt=paging.after).order_by("pk").values_list("pk", flat=True)[: paging.limit + 1])
    following = None
    if len(ids) > paging.limit:
        query = request.GET.copy()
        query["after"] = str(ids[paging.limit - 1])
        following = request.build_absolute_uri(f"?{query.urlencode()}")
    found = rows.filter(pk__in=ids[: paging.limit]).order_by("pk")
    return {"items": [shape(row) for row in found], "next": following}
