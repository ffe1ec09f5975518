"""The second step, which every worker shares: decode each file once. Photos become cases, and masks drafts."""

import hashlib
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from io import BufferedReader, BytesIO

from lesionweb.datasets.cases.photos import case_of_picture, store_thumbnail
from lesionweb.datasets.models import Case, Import, ImportItem, Reference
from lesionweb.datasets.models.imports import NOT_AS_NAMED
from lesionweb.importing.cases import swap_photo
from lesionweb.importing.exports import take_back
from lesionweb.importing.items import (
    DECLARED,
    OPEN,
    PLACED,
    Role,
    Source,
    State,
    Step,
    reading_of,
    save_items,
    set_aside,
    settle,
)
from lesionweb.jobs.models import MAX_TRIES
from lesionweb.jobs.turns import Turn
from lesionweb.storage.files import Damaged, mend, read_stored, store
from lesionweb.storage.local import flushing_together
from segmentation.errors import InputError
from segmentation.formats.photos import same_photo
from segmentation.io.decoding import one_page
from segmentation.io.doubts import first_reading
from segmentation.io.levels import NotAMask
from segmentation.io.masks import DRAWING_SIGNATURE, decode_mask
from segmentation.io.names import Name
from segmentation.io.pairing import name_cases
from segmentation.io.pictures import read_thumbnail
from segmentation.io.plan import name_of
from segmentation.io.questions import Question, Reading
from segmentation.io.roles import check_photo

PREFIX = 8
"""So many digits of a photo's hash are held in memory for each case."""
PHOTO_LEFT_OUT = "Its photo was left out."


def orientations_of(cases: Iterable[int]) -> dict[int, int]:
    """Return the EXIF code of those photos that have to be turned."""
    items = ImportItem.objects.filter(case__in=cases).values_list("case", "orientation")
    return {case: code for case, code in items if code != 1}


@dataclass
class Batch:
    """Items that one worker holds, and the rows that it has made of them."""

    turn: Turn
    intake: Import
    source: Source
    hashes: set[str]
    """The starts of the hashes of the dataset's photos, which spare a new photo its query."""
    done: list[ImportItem] = field(default_factory=list)
    new: list[tuple[ImportItem, Case]] = field(default_factory=list)

    replaced: set[int] = field(default_factory=set)

    def read(self, items: list[ImportItem]) -> None:
        for item in items:
            item.case_id = item.case_id or (item.photo.case_id if item.photo and item.photo.state in PLACED else None)
        keys = {item.case_id for item in items if item.case_id}
        cases, orientations = Case.objects.in_bulk(keys), orientations_of(keys)
        # What saves rows of its own, as an exported case does, needs its files on the disk by then.
        alone = any(item.role == Role.CASE or "changed_photo" in item.answers for item in items)
        with nullcontext() if alone else flushing_together():
            for item in items:
                if item.case_id in self.replaced:
                    break  # It now belongs to the case that took that one's place, and is claimed again next turn.
                self._read(item, cases.get(item.case_id or 0), orientations.get(item.case_id or 0, 1))
                self.done.append(item)
                if self.turn.over:
                    break
        with self.turn.saving(advance=len(self.done)):
            self._save_cases()
            save_items(self.done)

    def _read(self, item: ImportItem, case: Case | None, orientation: int) -> None:
        content = None
        try:
            if item.tries > MAX_TRIES:
                raise InputError(f"Reading it stopped the worker {MAX_TRIES} times.")
            content = self.source.content(item)
            item.sha256, item.draft = hashlib.sha256(content).hexdigest(), ""
            if item.role == Role.CASE:
                take_back(self.turn, item, content, self.intake)
            elif item.role == Role.PHOTO:
                self._photo(item, one_page(content, reading_of(item).page), case, orientation)
            else:
                self._mask(item, content, case, orientation)
        except InputError as error:
            set_aside(item, error)
            if item.topic == "role":
                _answer_role(item)
        if content and not item.file and item.state in OPEN and not item.draft and not self._made_case(item):
            item.file = store(content, "arrivals", "")

    def _made_case(self, item: ImportItem) -> bool:
        return bool(self.new) and self.new[-1][0] is item

    def _photo(self, item: ImportItem, content: bytes, namesake: Case | None, orientation: int) -> None:
        reading, name = reading_of(item), _name(item)
        if known := self._same_photo(item, content, name, namesake):
            item.case, item.orientation = (
                known,
                orientations_of([known.pk]).get(known.pk, 1) if known != namesake else orientation,
            )
            return
        picture = read_thumbnail(BufferedReader(BytesIO(content)))  # Pillow would copy a bare BytesIO.
        if not item.declared and reading.role != "photo":
            check_photo(picture)
        if namesake and not reading.changed_photo:
            raise Question("changed_photo", f"The case {namesake.name} already has another photo under this name.")
        if namesake and reading.changed_photo == "skip":
            item.case = None
            settle(item, State.PASSED, f"The case {namesake.name} keeps the photo that it had.")
            return
        replaces = reading.changed_photo != "both"
        case = case_of_picture(self.intake.dataset, item.name, content, item.path, picture, name.place.attributes)
        item.orientation = picture.orientation
        if namesake and replaces:
            with self.turn.saving():
                swap_photo(namesake, case, keep_masks=reading.changed_photo != "replace", user=self.intake.created_by)
                item.case = case
                settle(item, State.IMPORTED, "It replaced the case's earlier photo.")
                save_items([item])
            self.replaced.add(namesake.pk)
        else:
            self.new.append((item, case))

    def _same_photo(self, item: ImportItem, content: bytes, name: Name, namesake: Case | None) -> Case | None:
        """Find the case that has this photo already, and mend the stored files of every case that has it."""
        sha256 = hashlib.sha256(content).hexdigest()
        twins = list(self.intake.dataset.cases.filter(sha256=sha256)) if sha256[:PREFIX] in self.hashes else []
        mended = [_mend_photo(case, content) for case in twins]
        known = namesake if namesake in twins else next((case for case in twins if self._moved(case, name)), None)
        if not known and namesake and _shows_the_same(namesake, content):
            known = namesake
        if known:
            settle(item, State.UNCHANGED, "Its stored file was missing or damaged, and is restored." * any(mended))
            # A photo may come again in a folder that says more about it.
            if (attributes := name.place.attributes | known.attributes) != known.attributes:
                Case.objects.filter(pk=known.pk, attributes=known.attributes).update(attributes=attributes)
        return known

    def _moved(self, case: Case, name: Name) -> bool:
        """The same bytes under the same name, in another folder of the same split, are the same case."""
        alike = all(case.attributes.get(key, value) == value for key, value in name.place.attributes.items())
        own = case.import_items.filter(intake=self.intake)
        return alike and case.name.rpartition("/")[2].casefold() == name.case.casefold() and not own.exists()

    def _mask(self, item: ImportItem, content: bytes, case: Case | None, orientation: int) -> None:
        if item.photo and item.photo.state == State.PASSED and not case:
            settle(item, State.PASSED, PHOTO_LEFT_OUT)
        elif case:
            draft_mask(item, content, case, orientation, first_reading(reading_of(item)))
        else:
            # What is no mask need not wait, and the rest tells of its set.
            if not content.startswith(DRAWING_SIGNATURE):
                draft_mask(item, content, None, 1, first_reading(reading_of(item)))
            about_photo = item.photo and f"Its photo, {item.photo.path}, has not been taken in."
            settle(item, State.WAITING, about_photo or item.reason)

    def _save_cases(self) -> None:
        """Name a photo that has proved to be new after all, or whose name someone has taken since the plan."""
        cases = self.intake.dataset.cases
        taken = set(cases.filter(name__in=[case.name for _, case in self.new]).values_list("name", flat=True))
        if late := [(item, case) for item, case in self.new if not case.name or case.name in taken]:
            promised = self.intake.items.filter(state=State.PENDING).exclude(pk__in=[item.pk for item, _ in late])
            used = [*cases.values_list("name", flat=True), *promised.values_list("name", flat=True)]
            for (_, case), name in zip(late, name_cases([_name(item) for item, _ in late], used), strict=True):
                case.name = name
        Case.objects.bulk_create(case for _, case in self.new)
        for item, case in self.new:
            item.case, item.changes = case, {"made": True}
            settle(item, State.IMPORTED)


def draft_mask(item: ImportItem, content: bytes, case: Case | None, orientation: int, reading: Reading) -> None:
    """Decode a mask and store what it came to. A question of its own is noted, for its set may settle it."""
    predicted = bool(item.intake.method) or (reading.second_mask == "prediction" and bool(case and case.reference_id))
    try:
        decoded = decode_mask(
            content,
            reading,
            predicted=predicted,
            photo=(case.height, case.width) if case else None,
            orientation=orientation,
            classes=item.declared.get("labels", ()),
        )
    except NotAMask:
        if predicted or item.declared or _name(item).kind == "mask":
            raise
        raise Question("role", "It lies among masks, but looks like a photo. Is it one?", ("photo", "skip")) from None
    item.traits, item.step = asdict(decoded.traits), Step.PLACE
    if decoded.question:
        set_aside(item, decoded.question)
        item.state, item.draft = State.PENDING, ""
    elif case:
        draft = Reference.from_mask(decoded.mask)
        item.draft, item.outline = draft.mask.name, draft.outline
        item.width, item.height, item.area = draft.width, draft.height, draft.area
        settle(item, State.PENDING)


def _answer_role(item: ImportItem) -> None:
    """A file that is not what its name says is planned again, once the user has said what it is."""
    role = reading_of(item).role
    if role == "skip":
        settle(item, State.PASSED, NOT_AS_NAMED)
    elif role and role != item.role:
        settle(item, State.PENDING)
        item.role, item.declared, item.step = role, {"role": role}, Step.PLAN


def _name(item: ImportItem) -> Name:
    return name_of(item.path, DECLARED.validate_python(item.declared) if item.declared else None)


def _shows_the_same(case: Case, content: bytes) -> bool:
    """An export's photo has lost its metadata, and is still the same photo."""
    try:
        return same_photo(case.read_photo(), content)
    except InputError:
        return False


def _mend_photo(case: Case, content: bytes) -> bool:
    mended = False
    try:
        case.read_photo()
    except Damaged:
        mend(case.photo, content)
        mended = True
    try:
        read_stored(case.thumbnail)
    except Damaged:
        thumbnail = store_thumbnail(read_thumbnail(BytesIO(content)))
        mended = bool(Case.objects.filter(pk=case.pk).update(thumbnail=thumbnail))
    return mended
