"""Find the case that a mask, a prediction or a table's row belongs to."""

from dataclasses import replace

from django.db.models import FilteredRelation, Q

from lesionweb.datasets.models import Import, ImportItem
from segmentation.errors import InputError
from segmentation.io.names import Name, parse_name
from segmentation.io.pairing import CaseIndex


class CaseFinder:
    """A dataset's cases, by the paths that their photos came under and by their own names."""

    def __init__(self, intake: Import) -> None:
        self._all: CaseIndex[int] = CaseIndex()
        self._own: CaseIndex[int] = CaseIndex()
        self.orientations: dict[int, int] = {}
        photo = FilteredRelation("import_items", condition=Q(import_items__role=ImportItem.Role.PHOTO))
        rows = intake.dataset.cases.annotate(item=photo).order_by("pk")
        for pk, case, path, source, orientation in rows.values_list(
            "pk", "name", "item__path", "item__intake", "item__orientation"
        ).iterator():
            self.orientations[pk] = orientation or 1
            name = parse_name(path or f"{case}.png")
            self._all.add(name, pk)
            if (stem := case.rpartition("/")[2]) != name.stem:
                self._all.add(replace(name, stem=stem), pk)
            if source == intake.pk:
                self._own.add(name, pk)

    def find(self, name: Name, *, exact: bool = False) -> int | None:
        """Between namesakes that folders cannot tell apart, the photo that came with this import is meant."""
        try:
            return self._all.find(name, exact=exact)
        except InputError:
            if found := self._own.find(name, exact=exact):
                return found
            raise
