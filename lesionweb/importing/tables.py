"""Give cases the attributes in their tables' rows."""

import hashlib
from itertools import batched

from lesionweb.datasets.cases.filters import attribute_key
from lesionweb.datasets.models import Case, Import, ImportItem
from lesionweb.importing.items import (
    OPEN,
    Role,
    Source,
    State,
    Step,
    in_hand,
    reading_of,
    save_items,
    set_aside,
    settle,
)
from lesionweb.importing.planning import known_cases
from lesionweb.jobs.turns import Steps, Turn
from segmentation.errors import InputError
from segmentation.io.names import Name, parse_name
from segmentation.io.pairing import CaseIndex, Doubt, Match
from segmentation.io.plan import NO_CASE, Known, accepted, ambiguous, index_of, question_pairing
from segmentation.io.questions import Question
from segmentation.io.tables import NotATable, Record, match_rows, read_table

ROWS_AT_ONCE = 2000
MOST_STRAYS = 10_000
"""Of a table's unused rows, so many are listed."""


def apply_tables(turn: Turn, intake: Import, source: Source) -> Steps:
    """Tables are applied in the order in which they came, so that a later one overrides an earlier."""
    tables = in_hand(intake).filter(role=Role.TABLE, state=State.PENDING, step=Step.PLACE)
    if not tables.exists():
        return
    index: CaseIndex[Known] = index_of(known_cases(intake))
    peers = [
        parse_name(path)
        for path in in_hand(intake)
        .filter(role=Role.TABLE, state__in=[*OPEN, State.IMPORTED])
        .values_list("path", flat=True)
    ]
    while item := tables.first():
        try:
            _Table(turn, item, index, peers).apply(source.content(item))
        except InputError as error:
            set_aside(item, error)
            if isinstance(error, NotATable) and item.path.lower().endswith(".txt"):
                settle(item, State.PASSED, "Text that is not a table of cases.")
                item.role = ""
        with turn.saving():
            save_items([item])
        yield


class _Table:
    def __init__(self, turn: Turn, item: ImportItem, index: CaseIndex[Known], peers: list[Name]) -> None:
        self.turn, self.item, self.index, self.peers = turn, item, index, peers
        self.reading = reading_of(item)
        self.before = set(item.changes.get("used", ()))
        """Their values may have been corrected since."""
        self.first: dict[int, Record] = {}
        self.strays: list[tuple[int, str, str]] = []
        self.unused, self.waits = 0, False
        self.question: Question | None = None

    def apply(self, content: bytes) -> None:
        item = self.item
        item.sha256 = hashlib.sha256(content).hexdigest()
        total = sum(1 for _ in read_table(content, self.reading.encoding))  # A table is used whole or not at all.
        for records in batched(read_table(content, self.reading.encoding), ROWS_AT_ONCE):
            matches = match_rows(records, parse_name(item.path), self.index, self.peers)
            self._store(
                {case for record, match in zip(records, matches, strict=True) if (case := self._take(record, match))}
            )
        item.changes["used"] = sorted(self.before | self.first.keys())
        changed = item.changes.get("attributes") or self.before
        settle(item, State.WAITING if self.waits else State.IMPORTED if changed else State.UNCHANGED)
        item.strays, item.reason = self.strays, f"{total - self.unused:,} of {total:,} rows were used."
        if self.question:
            set_aside(item, self.question)

    def _take(self, record: Record, match: Match[Known] | None) -> int | None:
        """Return the case that a row has something new for."""
        if not match or not accepted(match, self.reading):
            self.waits, reason = True, NO_CASE
            if match and match.doubt is Doubt.ASK and not self.reading.pairing:
                asked = question_pairing(match)
                self.question = self.question or Question("pairing", f"Line {record.line}: {asked}", asked.options)
            elif match:
                reason = f"No case of this name lies in its place; {match.case.case} seems to be another."
        elif match.rivals:
            reason = ambiguous(match)
        else:
            first = self.first.setdefault(match.case.key, record)
            self.item.rule = match.rule if match.learned else self.item.rule
            if all(first.attributes.get(key, value) == value for key, value in record.attributes.items()):
                first.attributes.update(record.attributes)
                return None if match.case.key in self.before else int(match.case.key)
            reason = f"Line {first.line} gives this case other values, which were kept."
        self.unused += 1
        if len(self.strays) < MOST_STRAYS:
            self.strays.append((record.line, record.case[:500], reason))
        return None

    def _store(self, cases: set[int]) -> None:
        if not cases:
            return
        with self.turn.saving():
            history = self.item.changes.setdefault("attributes", {})
            for pk, held in Case.objects.select_for_update().filter(pk__in=cases).values_list("pk", "attributes"):
                if (merged := _merged(held, self.first[pk].attributes)) != held:
                    Case.objects.filter(pk=pk).update(attributes=merged)
                    changed = {
                        key: [held.get(key), merged.get(key)]
                        for key in held | merged
                        if held.get(key) != merged.get(key)
                    }
                    history[str(pk)] = changed | history.get(str(pk), {})
            ImportItem.objects.filter(pk=self.item.pk).update(changes=self.item.changes)


def _merged(held: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    given = {attribute_key(key): value for key, value in given.items()}
    if "diagnosis" in held and given.get("diagnosis", held["diagnosis"]) != held["diagnosis"]:
        held = {key: value for key, value in held.items() if key != "class"}  # It went with the old diagnosis.
    return held | given
