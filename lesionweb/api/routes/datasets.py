from datetime import datetime

from django.db.models import Count
from django.http import HttpResponseBase
from ninja import Field, Query, Router, Schema, Status

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Cases, Page, Paging, Strict, Text, page_of
from lesionweb.datasets import access, models, services
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.web.responses import stored_file

router = Router(tags=["Datasets"])


class NewDataset(Strict):
    name: Text
    source: Text = Field("", max_length=500, description="Where the photos come from, for credit.")
    licence: Text = Field("", max_length=200)


class Dataset(Schema):
    id: int
    name: str
    source: str
    licence: str
    synthetic: bool
    case_count: int = 0
    created_at: datetime


class Case(Schema):
    id: int
    name: str
    width: int
    height: int
    sha256: str
    attributes: dict[str, str]
    reference_id: int | None = Field(description="The reference in force.")


@router.get("/datasets", response=Page[Dataset])
def list_datasets(request: UserRequest, paging: Query[Paging], name: Text = "") -> object:
    """Those that you may see; with `name`, those that are called so."""
    rows = access.datasets_for(request.user).annotate(case_count=Count("cases"))
    return page_of(request, rows.filter(name__iexact=name.strip()) if name else rows, paging)


@router.post("/datasets", response={201: Dataset})
def create_dataset(request: UserRequest, dataset: NewDataset) -> object:
    """It is private, and you are its owner."""
    return Status(201, services.create_dataset(owner=request.user, **dataset.model_dump()))


@router.get("/datasets/{int:pk}", response=Dataset)
def get_dataset(request: UserRequest, pk: int) -> Dataset:
    dataset = access.get_dataset(request.user, pk)
    return Dataset.from_orm(dataset).model_copy(update={"case_count": dataset.cases.count()})


@router.get("/datasets/{int:pk}/cases", response=Page[Case])
def list_cases(request: UserRequest, pk: int, cases: Query[Cases], paging: Query[Paging]) -> object:
    dataset, case_filter = access.get_dataset(request.user, pk), cases.case_filter()
    privacy = Privacy.towards(request.user, dataset)
    privacy.check(case_filter.by_attribute)

    def shape(case: models.Case) -> Case:
        return Case.from_orm(case).model_copy(update={"attributes": privacy.public(case.attributes)})

    return page_of(request, case_filter.apply(dataset.cases.all()), paging, shape)


@router.get("/references/{int:pk}/mask.png")
def get_reference_mask(request: UserRequest, pk: int) -> HttpResponseBase:
    return stored_file(
        access.get_row(request.user, models.Reference.objects.all(), pk, via="case__dataset").mask, "image/png"
    )
