"""Make an export's file, and hand it over."""

from collections.abc import Iterator
from itertools import chain

from django.http import HttpResponseBase, QueryDict

from lesionweb.accounts.models import UserRequest
from lesionweb.datasets.access import require
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.datasets.models import Dataset, Role
from lesionweb.downloads.making import Tally
from lesionweb.downloads.offering import offer_download
from lesionweb.exports.choices import Export
from lesionweb.web.responses import zip_stream
from segmentation.errors import InputError


def content(tally: Tally, *, dataset: int, query: str) -> Iterator[bytes]:
    # Imported here, so that a page which only lists the formats does not wait for their libraries.
    from lesionweb.exports import isic, lesions, tools
    from lesionweb.exports.cases import Cases

    export = Export.from_query(Dataset.objects.get(pk=dataset), QueryDict(query))
    cases = Cases(export, tally)
    if export.format == "measurements":
        table = lesions.measurements_csv(cases)
        return zip_stream([("measurements.csv", table)]) if export.zipped else table
    write = {"isic": isic.isic_files, "crops": lesions.crop_files}.get(export.format, tools.tool_files)
    return zip_stream(chain(write(cases), cases.left_out()))


def count_cases(export: Export) -> int:
    if not (count := export.cases.count()):
        raise InputError(f"No case has {export.case_filter}." if export.case_filter else "The dataset has no cases.")
    return count


def offer_export(request: UserRequest, export: Export) -> HttpResponseBase:
    """Only an owner gets originals: they hold places, dates and, in DICOM files, names."""
    role = Role.OWNER if export.photos == "originals" else Role.VIEWER
    require(request.user, export.dataset, role)
    Privacy.towards(request.user, export.dataset).check(export.case_filter.by_attribute)
    count = count_cases(export)
    record(request.user, export.dataset, "exported", str(export))
    return offer_download(
        request,
        content,
        export.arguments,
        dataset=export.dataset,
        count=count,
        filename=export.file_name,
        content_type="application/zip" if export.zipped else "text/csv; charset=utf-8",
        role=role,
    )
