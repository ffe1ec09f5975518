"""How masks, predictions and a table's rows find their cases, and how cases are named."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

from segmentation.io.names import Name, Place, mask_stems, photo_stem
from segmentation.io.rules import Rule, best_rule, core_text, is_counter

type Seeker = Literal["reference", "prediction", "row"]

LONGEST_CASE_NAME = 200
MOST_NAMESAKES = 50
"""Among more than this, only those in a file's own folder are looked at."""
MOST_RULES = 12
NEARLY_ALL = 0.9
MOST = 0.75
"""Shares of a set that a rule must pair to be taken unasked: one that goes by numbers alone, and any other."""

_DELIVERY = re.compile(
    r"(?i).*(?<![a-z])(part|batch|upload|import|export|step|arrival|delivery|round|v|version|copy|set|dataset|data"
    r"|archive|download|files?)[ _.\-(]*\d*\)?|.*\(\d+\)"
)
_FOLD_OR_SEED = re.compile(r"(?i)(fold|split|cv|seed|run|rep|replicate|trial)?[ _.\-]?\d+")


class Doubt(IntEnum):
    NONE = 0
    ASK = 1
    """The pair is plausible, and nothing shows that it is right."""
    UNLIKELY = 2
    """The file probably belongs to a namesake that has not arrived."""


@dataclass(frozen=True, slots=True)
class Match[T]:
    case: T
    name: Name
    """The name under which the case was found."""
    core: str
    """The part of the seeker's name that tells its case."""
    rule: str
    doubt: Doubt = Doubt.NONE
    rivals: int = 0
    """How many other cases fit just as well."""
    learned: bool = False


class CaseIndex[T]:
    """Cases by the names of their photos. Names match in any letter case; folders decide between namesakes."""

    def __init__(self) -> None:
        self._names: list[Name] = []
        self._cases: list[T] = []
        self._earlier: set[int] = set()
        self._by_key: dict[str, list[int]] = defaultdict(list)
        self._by_folder: dict[str, dict[str, list[int]]] = {}
        self._folders: set[str] = set()

    def add(self, name: Name, case: T, *, earlier: bool = False) -> None:
        """Make `case` findable under `name`; it may have several. An `earlier` one came in another import."""
        at = len(self._names)
        self._names.append(name)
        self._cases.append(case)
        if earlier:
            self._earlier.add(at)
        for key in {name.stem.casefold(), photo_stem(name.stem).casefold(), name.case.casefold()}:
            self._by_key[key].append(at)
        self._by_folder.clear()
        self._folders.update(_folded(name.place.folders))

    def has_folder(self, folder: str) -> bool:
        return folder.casefold() in self._folders

    def namesake(self, photo: Name) -> T | None:
        """Return the case whose photo has this very name in the same place, or in another delivery of it."""
        same = (
            at
            for at in self._near(photo.stem.casefold(), photo)
            if self._names[at].stem == photo.stem and _same_place(photo, self._names[at])
        )
        nearest = max(same, key=lambda at: _closeness(photo.place, self._names[at].place), default=None)
        return None if nearest is None else self._cases[nearest]

    def match(
        self, names: Sequence[Name], seeker: Seeker, *, trusted: Container[str] = (), peers: Iterable[Name] = ()
    ) -> list[Match[T] | None]:
        """Find the case of each of a set of names: by the words that everyone uses, or by a rule that the set shows.

        `trusted` rules have paired other files before. `peers` are other files that came along and seek cases too.
        """
        search = _Search(seeker, {folder for name in (*names, *peers) for folder in _folded(name.place.folders)})
        found = [self._by_words(name, search) for name in names]
        self._yield_to_exact(names, found)
        unpaired = {at: name for at, name in enumerate(names) if found[at] is None}
        some_paired = len(unpaired) < len(names)
        for _ in range(MOST_RULES):
            if not unpaired or not (rule := self._learn(unpaired)):
                break
            doubt = _doubt_of_rule(rule, unpaired[next(iter(rule.pairs))], seeker, some_paired=some_paired)
            for at, targets in rule.pairs.items():
                name = unpaired.pop(at)
                if match := self._by_rule(name, rule, targets, search):
                    renumbered = match.core.casefold() != core_text(match.name.stem, rule.theirs).casefold()
                    own = max(doubt, _doubt_of_numbers(rule)) if renumbered else doubt
                    own = Doubt.NONE if match.rule in trusted else own
                    found[at] = None if own is Doubt.UNLIKELY else replace(match, doubt=max(own, match.doubt))
        return found

    def _by_words(self, name: Name, search: _Search) -> Match[T] | None:
        cores = mask_stems(name.stem) + list(name.place.folders[::-1] if name.nameless else ())
        best = None
        for core in cores:
            match = self._nearest(name, core, self._near(core.casefold(), name), search)
            if match and match.doubt is Doubt.NONE:
                return match
            best = best or match
        return best

    def _learn(self, unpaired: dict[int, Name]) -> Rule | None:
        ours = {at: (mask_stems(name.stem)[-1], _innermost(name)) for at, name in unpaired.items()}
        return best_rule(ours, {at: (name.stem, _innermost(name)) for at, name in enumerate(self._names)})

    def _by_rule(self, name: Name, rule: Rule, targets: list[int], search: _Search) -> Match[T] | None:
        if len(targets) > MOST_NAMESAKES:
            targets = [at for at in targets if _innermost(self._names[at]) == _innermost(name)]
        core = core_text(mask_stems(name.stem)[-1], rule.ours)
        if match := self._nearest(name, core, targets, search):
            text = _describe(name, core, match.name, core_text(match.name.stem, rule.theirs))
            return replace(match, rule=text, learned=True)
        return None

    def _near(self, key: str, name: Name) -> list[int]:
        namesakes = self._by_key.get(key, [])
        if len(namesakes) <= MOST_NAMESAKES:
            return namesakes
        if key not in self._by_folder:
            self._by_folder[key] = defaultdict(list)
            for at in namesakes:
                self._by_folder[key][_innermost(self._names[at]).casefold()].append(at)
        nearby = (self._by_folder[key].get(folder.casefold()) for folder in reversed(name.place.folders))
        return next(filter(None, nearby), namesakes[:MOST_NAMESAKES])

    def _nearest(self, name: Name, core: str, candidates: list[int], search: _Search) -> Match[T] | None:
        ranked = []
        for at in candidates:
            other = self._names[at]
            doubt = self._doubt_of_place(name, other, core, search, earlier=at in self._earlier)
            spelling = other.stem == core, other.stem.casefold() == core.casefold(), photo_stem(other.stem) == core
            agrees = not contradict(name.place, other.place)
            ranked.append(
                ((-doubt, agrees, _closeness(name.place, other.place), spelling, at not in self._earlier), at)
            )
        if not ranked:
            return None
        top, best = max(ranked)
        rivals = len({id(self._cases[at]) for rank, at in ranked if rank == top}) - 1
        other = self._names[best]
        return Match(self._cases[best], other, core, _describe(name, core, other, core), Doubt(-top[0]), rivals)

    def _doubt_of_place(self, name: Name, photo: Name, core: str, search: _Search, *, earlier: bool) -> Doubt:
        """Weigh the folders that a file and a photo of its name do not share."""
        if contradict(name.place, photo.place):
            # A model's or a table's split need not be the dataset's, but `test/7` may well not be `train/7`.
            if search.seeker == "reference":
                return Doubt.UNLIKELY
            return Doubt.ASK if photo.recurs else Doubt.NONE
        if name.place.folders == photo.place.folders:
            return Doubt.NONE
        ours, theirs = (each - {core.casefold()} for each in _unshared(name.place, photo.place))
        if photo.nameless and photo.case.casefold() in theirs:
            return Doubt.UNLIKELY
        if search.seeker == "prediction":
            numbered_patients = photo.recurs and any(map(str.isdigit, theirs))
            ours = {folder for folder in ours if not _FOLD_OR_SEED.fullmatch(folder) or numbered_patients}
        our_root, their_root = name.place.root.casefold(), photo.place.root.casefold()
        if ours <= {our_root}:  # Two archives or folders that were handed over need not be called alike.
            delivery = _DELIVERY.fullmatch(our_root) and (earlier or not photo.recurs)
            if not theirs or delivery or not (photo.recurs or _look_alike(ours, theirs)):
                return Doubt.NONE
        if not ours:
            return Doubt.NONE
        mirrored = photo.recurs and not theirs.isdisjoint(search.folders)
        if mirrored or _look_alike(ours, theirs) or not ours.isdisjoint(self._folders):
            return Doubt.UNLIKELY
        # A mask that is marked as one needs no folder to tell it from its photo, so the folder means something else.
        unexplained = ours - {our_root, *_folded(name.place.sets)} and theirs - {their_root, *_folded(photo.place.sets)}
        doubtful = unexplained and photo.recurs and name.hint == "mask" and search.seeker == "reference"
        return Doubt.ASK if doubtful else Doubt.NONE

    def _yield_to_exact(self, names: Sequence[Name], found: list[Match[T] | None]) -> None:
        """A file that fits loosely, in letter case or split, does not share a case with one that fits exactly."""

        def loose(name: Name, match: Match[T]) -> tuple[bool, bool]:
            return contradict(name.place, match.name.place), match.core not in match.name.case + match.name.stem

        pairs = [(at, match, loose(names[at], match)) for at, match in enumerate(found) if match]
        if not any(any(ways) for _, _, ways in pairs):
            return
        exact = {(id(match.case), way) for _, match, ways in pairs for way in (0, 1) if not ways[way]}
        for at, match, ways in pairs:
            if any(ways[way] and (id(match.case), way) in exact for way in (0, 1)):
                found[at] = replace(match, doubt=Doubt.UNLIKELY)


@dataclass(frozen=True)
class _Search:
    seeker: Seeker
    folders: set[str]
    """Of all the files that seek a case."""


def _doubt_of_rule(rule: Rule, example: Name, seeker: Seeker, *, some_paired: bool) -> Doubt:
    """Weigh a learned rule by how much of both sets it explains. An unlikely one is no rule."""
    ours, theirs = (prefix + suffix for prefix, suffix in (rule.ours, rule.theirs))
    count, by_folder = len(rule.pairs), not core_text(mask_stems(example.stem)[-1], rule.ours)
    # `7_2` and `7_b` are likelier other photos of patient 7 than a way to name the mask of `7`.
    counted = bool(ours) and all(map(is_counter, ours))
    if 2 * count <= min(rule.our_count, rule.their_count) or (seeker == "row" and ours):
        return Doubt.UNLIKELY
    if (some_paired and counted) or (count == 1 and (by_folder or (some_paired and seeker == "reference"))):
        return Doubt.UNLIKELY
    if rule.rivalled or counted:
        return Doubt.ASK
    if seeker != "reference":
        return Doubt.ASK if ours and theirs and count < max(2, MOST * rule.our_count) else Doubt.NONE
    if ours and theirs and (example.kind == "mask" or count < MOST * max(rule.our_count, rule.their_count)):
        return Doubt.ASK
    return Doubt.ASK if count == 1 and ours else Doubt.NONE


def _doubt_of_numbers(rule: Rule) -> Doubt:
    """`6` may be `ISIC_0000006`, or just the sixth file that a loop wrote."""
    share = len(rule.pairs) / rule.our_count
    return Doubt.UNLIKELY if share <= 0.5 else Doubt.ASK if share < NEARLY_ALL or rule.from_zero else Doubt.NONE


def _describe(name: Name, core: str, photo: Name, photo_core: str) -> str:
    return f"{_pattern(name, core)} goes with {_pattern(photo, photo_core)}"


def _pattern(name: Name, core: str) -> str:
    at = name.stem.casefold().find(core.casefold()) if core else -1
    return f"*/{name.file}" if at < 0 else f"{name.stem[:at]}*{name.stem[at + len(core) :]}{name.extension}"


def contradict(first: Place, second: Place) -> bool:
    """Tell whether two files lie in different splits or classes."""
    return any(a and b and a != b for a, b in ((first.split, second.split), (first.category, second.category)))


def _same_place(first: Name, second: Name) -> bool:
    ours, theirs = _unshared(first.place, second.place)
    roots = first.place.root.casefold(), second.place.root.casefold()
    if contradict(first.place, second.place) or (ours - {roots[0]} and theirs - {roots[1]}):
        return False
    if first.nameless and first.case.casefold() != second.case.casefold():
        return False
    return not (first.recurs and _look_alike(ours, theirs)) or all(map(_DELIVERY.fullmatch, ours))


def _folded(folders: Iterable[str]) -> Iterator[str]:
    return map(str.casefold, folders)


def _innermost(name: Name) -> str:
    return name.place.folders[-1] if name.place.folders else ""


def _unshared(first: Place, second: Place) -> tuple[set[str], set[str]]:
    ours, theirs = set(_folded(first.folders)), set(_folded(second.folders))
    return ours - theirs, theirs - ours


def _look_alike(ours: set[str], theirs: set[str]) -> bool:
    """Tell folders of one series, as `p1` and `p2` or `patient A` and `patient B` are."""

    def series(folders: set[str]) -> set[str]:
        return {re.sub(r"\d+|(?<=[ _.\-])[a-z]$", "#", folder) for folder in folders}

    return not series(ours).isdisjoint(series(theirs))


def _closeness(first: Place, second: Place) -> tuple[int, int]:
    """Measure how close two files lie: by the folders that they share, then by how few they do not."""
    ours, theirs = ({folder.casefold() for folder in (*each.folders, each.split) if folder} for each in (first, second))
    return len(ours & theirs), -len(ours ^ theirs) if ours & theirs else 0


def name_cases(names: Sequence[Name], taken: Iterable[str] = ()) -> list[str]:
    """Name new cases by their stems, and by `folder/stem` where that collides with another or with one `taken`."""
    used = {name.casefold() for name in taken}
    counts = Counter(spelling.casefold() for name in names for spelling in _spellings(name))
    repeats: Counter[str] = Counter()
    chosen = []
    for spellings in map(_spellings, names):
        free = (each for each in spellings if counts[each.casefold()] == 1 and each.casefold() not in used)
        base = choice = next(free, spellings[0])
        while choice.casefold() in used:
            repeats[base] += 1
            choice = f"{base}-{repeats[base] + 1}"
        used.add(choice.casefold())
        chosen.append(choice)
    return chosen


def _spellings(name: Name) -> list[str]:
    stem, split = name.case[:LONGEST_CASE_NAME], name.place.split
    own = list(name.place.folders[:-1] if name.nameless else name.place.folders)
    folders = [*own, split] if split else own
    tails = [folders[-depth:] for depth in range(1, len(folders) + 1)]
    if split and own:
        tails[1:] = [[own[-1]], *([split, *own[-depth:]] for depth in range(1, len(folders)))]
    longer = ("/".join([*tail, stem]) for tail in tails)
    return [stem, *(spelling for spelling in longer if len(spelling) <= LONGEST_CASE_NAME)]
