"""The last stage: give cases the attributes in their tables' rows."""

from itertools import batched

from django.db.models import QuerySet

from lesionweb.datasets.filters import attribute_key
from lesionweb.datasets.importing.finding import CaseFinder
from lesionweb.datasets.importing.steps import BATCH_SIZE, State, Steps, content_of, save_outcomes, saving, set_aside
from lesionweb.datasets.models import Case, Import, ImportItem
from segmentation.errors import InputError
from segmentation.io.names import parse_name
from segmentation.io.tables import Record, read_table

NO_CASE = "No case has this name."


def apply_tables(intake: Import, tables: QuerySet[ImportItem], finder: CaseFinder) -> Steps:
    """A table is one step, and doing it twice does no harm."""
    while item := tables.first():
        try:
            _apply(intake, item, finder)
        except InputError as error:
            set_aside(item, error)
        with saving(intake):
            save_outcomes([item])
        yield


def _apply(intake: Import, item: ImportItem, finder: CaseFinder) -> None:
    records = read_table(content_of(item))
    total, table = len(records), parse_name(item.path)
    if item.strays:  # The other rows were used before, and their values may have been corrected since.
        open_rows = {(line, name) for line, name, reason in item.strays if reason == NO_CASE}
        records = [record for record in records if (record.line, record.case) in open_rows]
    strays = [row for row in item.strays if row[2] != NO_CASE]
    rows: dict[int, Record] = {}
    for record in records:
        try:
            name = record.name(table)
            case = finder.find(name, exact=True) or finder.find(name)
            if case is None:
                raise InputError(NO_CASE)
            first = rows.setdefault(case, record)
            if any(first.attributes.setdefault(key, value) != value for key, value in record.attributes.items()):
                raise InputError(f"Line {first.line} gives this case other values, which were kept.")
        except InputError as error:
            strays.append([record.line, record.case[:500], str(error)])
    changed = False
    for ids in batched(rows, BATCH_SIZE):
        with saving(intake):
            for pk, held in Case.objects.select_for_update().filter(pk__in=ids).values_list("pk", "attributes"):
                if (attributes := _merged(held, rows[pk].attributes)) != held:
                    changed = bool(Case.objects.filter(pk=pk).update(attributes=attributes))
    waits = any(reason == NO_CASE for _, _, reason in strays)
    item.state = State.WAITING if waits else State.IMPORTED if changed or item.strays else State.UNCHANGED
    item.strays, item.reason = sorted(strays), f"{total - len(strays):,} of {total:,} rows were used."


def _merged(held: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    given = {attribute_key(key): value for key, value in given.items()}
    if "diagnosis" in held and given.get("diagnosis", held["diagnosis"]) != held["diagnosis"]:
        held = {key: value for key, value in held.items() if key != "class"}  # It went with the old diagnosis.
    return held | given
