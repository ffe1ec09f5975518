from django.http import HttpResponseBase
from ninja import Field, Query, Router

from lesionweb.accounts.models import UserRequest
from lesionweb.api.shapes import Cases, Text
from lesionweb.datasets.access import get_dataset
from lesionweb.exports.choices import DEFAULT_MARGIN, FORMATS, Export
from lesionweb.exports.making import offer_export

router = Router(tags=["Datasets"])


class Choices(Cases):
    """For the reference only: the export reads the query itself, exactly as it does for the page."""

    format: Text = Field("isic", description=f"One of: {', '.join(FORMATS)}.")
    method: Text = Field("", description="Whose results, by the name that scores give it; by default the references.")
    photos: Text = Field("stripped", description="`stripped` of their metadata, `none`, or for owners `originals`.")
    margin: int = Field(DEFAULT_MARGIN, description="Of a crop, as a percentage of the lesion's length.")
    background: Text = Field("kept", description="The skin in a crop: `kept` or `blank`.")


@router.get("/datasets/{int:pk}/export")
def download_export(request: UserRequest, pk: int, choices: Query[Choices]) -> HttpResponseBase:
    """A zip or, for measurements, a CSV. A case that cannot be read is named in it, and the rest is whole."""
    return offer_export(request, Export.from_query(get_dataset(request.user, pk), request.GET))
