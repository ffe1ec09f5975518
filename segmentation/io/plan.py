"""Turn a listing of files, and the answers so far, into a plan: each file's role, each pair and each question.

`make_plan` reads nothing. Scoring, segmenting and importing all carry out its result.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from segmentation.errors import InputError
from segmentation.io.appearance import Appearance
from segmentation.io.entries import Declared, Entry
from segmentation.io.names import Name, mask_stems, parse_name
from segmentation.io.pairing import CaseIndex, Doubt, Match, contradict, name_cases
from segmentation.io.questions import UNANSWERED, Question, Reading
from segmentation.io.roles import Expected, Role, decide_roles
from segmentation.io.sets import find_replicates, set_label, set_path

NO_PHOTO = "No photo has this name. It is paired when one arrives."
NO_CASE = "No case has this name."


@dataclass(frozen=True, slots=True)
class File:
    """An entry of the listing, with the answers that hold for it."""

    entry: Entry
    name: Name
    reading: Reading = UNANSWERED

    @classmethod
    def of(cls, entry: Entry, reading: Reading = UNANSWERED) -> File:
        return cls(entry, name_of(entry.path, entry.declared), reading)


@dataclass(frozen=True, slots=True, eq=False)
class Known:
    """A case that is there already, with every name that its photo goes by. `key` is the caller's."""

    key: Any
    case: str
    names: Sequence[Name]


@dataclass(slots=True, eq=False)
class Planned:
    """What to do with one file."""

    file: File
    role: Role
    case: str = ""
    """The name of a photo's case, if the photo proves to be new."""
    photo: Planned | Known | None = None
    """A mask's photo. For a photo: the one that has its name and place already, which it repeats or changes."""
    rule: str = ""
    """The naming rule that paired it."""
    group: str = ""
    """The set of masks that it belongs to."""
    replicate: str = ""
    reason: str = ""
    """Why it is passed over, or waits for its photo."""
    problem: InputError | None = None
    """Why it cannot be used, or a question. A mask that also has a `reason` waits, and need not be answered."""

    @property
    def path(self) -> str:
        return self.file.entry.path


@dataclass
class Plan:
    files: list[Planned]
    index: CaseIndex[Planned | Known] = field(repr=False)

    def of_role(self, role: Role) -> list[Planned]:
        return [each for each in self.files if each.role == role]

    def rules(self) -> Counter[str]:
        return Counter(each.rule for each in self.files if each.rule and each.photo)


def describe_rules(rules: Counter[str], most: int = 5) -> list[str]:
    return [f"Naming rule: {rule} ({count:,})." for rule, count in rules.most_common(most)]


def list_files(
    entries: Iterable[Entry], reading: Reading = UNANSWERED, *, predicted: bool = False, truth: Iterable[Entry] = ()
) -> list[File]:
    """List what a plan is made of: the entries, and the masks and photos inside annotation files."""
    from segmentation.formats import expand

    return [File.of(entry, reading) for entry in expand(list(entries), predicted=predicted, truth=truth)]


def make_plan(
    files: Sequence[File],
    expected: Expected,
    *,
    known: Sequence[Known] = (),
    looks: Mapping[int, Appearance],
    trusted: Container[str] = (),
) -> Plan:
    """Plan `files` against the `known` cases.

    `looks` are what `roles.look_at` saw in the few files that check what names leave open. `trusted` naming rules
    have paired files of these cases before.
    """
    index: CaseIndex[Planned | Known] = index_of(known)
    roles = decide_roles(files, expected, looks, [name for case in known for name in case.names])
    plan = Plan([_planned(file, role, expected) for file, role in zip(files, roles, strict=True)], index)
    _pass_over_instances(plan.of_role("mask"))
    if expected == "predictions":
        _pair_predictions(plan, trusted)
    else:
        _name_photos(plan, known)
        if expected == "dataset":
            _pair(plan, plan.of_role("mask"), trusted, predicted=False)
    return plan


def index_of(known: Iterable[Known]) -> CaseIndex[Any]:
    """Make the cases that are there already findable by each of their names."""
    index: CaseIndex[Any] = CaseIndex()
    for case in known:
        for name in case.names:
            index.add(name, case, earlier=True)
    return index


def name_of(path: str, declared: Declared | None) -> Name:
    name = parse_name(path)
    if declared is None or declared.role in ("table", "passed"):
        return name
    if declared.photo:  # A mask from an annotation file goes by the name of its photo, seen from that file's folder.
        folder = re.sub(r"(?i)(^|/)[^/]+\.(json|xml|txt)(/.*)?$|(^|/)[^/]*$", "", path, count=1)
        name = _picture_name(f"{folder}/{declared.photo}")
    elif name.kind in ("table", "other"):
        name = _picture_name(path)
    name = replace(name, stem=declared.name, nameless=False) if declared.name else name
    return replace(name, place=replace(name.place, split=declared.split)) if declared.split else name


def _picture_name(path: str) -> Name:
    name = parse_name(path)
    return name if name.extension else replace(parse_name(f"{path}.jpg"), extension="")


def _planned(file: File, role: Role, expected: Expected) -> Planned:
    entry, planned = file.entry, Planned(file, role)
    if entry.problem:
        planned.problem = InputError(entry.problem)
    elif role == "passed":
        planned.reason = (entry.declared and entry.declared.reason) or file.name.reason
    elif role == "table" and expected != "dataset":
        planned.role, planned.reason = "passed", "A table."
    return planned


def _pass_over_instances(masks: list[Planned]) -> None:
    """Pascal VOC has each mask twice: by class, and with a colour for each object."""
    by_class = {each.path for each in masks if "SegmentationClass/" in each.path}
    for each in masks if by_class else ():
        if each.path.replace("SegmentationObject/", "SegmentationClass/") in by_class and each.path not in by_class:
            each.role, each.reason = "passed", "The same mask as in SegmentationClass, coloured by object."


def _name_photos(plan: Plan, known: Sequence[Known]) -> None:
    """Photos that cannot be read take part, so that their masks go to no namesake."""
    photos, first = plan.of_role("photo"), dict[tuple[str, int], Planned]()
    for photo in photos:
        name = photo.file.name
        photo.photo = plan.index.namesake(name)
        twin = first.setdefault((name.file, photo.file.entry.size), photo)
        if not photo.photo and twin is not photo and _unpacked_beside(name, twin.file.name):
            photo.photo = twin
    new = [photo for photo in photos if not photo.photo]
    for photo, case in zip(new, name_cases([each.file.name for each in new], (c.case for c in known)), strict=True):
        photo.case = case
    for photo in photos:
        plan.index.add(photo.file.name, photo)
        if photo.file.entry.declared and photo.file.entry.declared.name:
            plan.index.add(replace(_picture_name(photo.path), place=photo.file.name.place), photo)


def _unpacked_beside(first: Name, second: Name) -> bool:
    """An archive and the folder that it was unpacked into hold the same files."""
    return first.place.folders == second.place.folders and not contradict(first.place, second.place)


def _pair(plan: Plan, masks: list[Planned], trusted: Container[str], *, predicted: bool) -> None:
    photos = {} if predicted else {each.path: each for each in plan.of_role("photo")}
    seeking = []
    for mask in masks:
        declared = mask.file.entry.declared
        if declared and declared.photo in photos:
            mask.photo = photos[declared.photo]
            mask.group = _label(mask, "", photos[declared.photo].file.name)
        else:
            seeking.append(mask)
    names, tables = [mask.file.name for mask in seeking], [each.file.name for each in plan.of_role("table")]
    matches = plan.index.match(names, "prediction" if predicted else "reference", trusted=trusted, peers=tables)
    for mask, match in zip(seeking, matches, strict=True):
        if mask.problem:
            continue
        if match and match.rivals and not match.doubt:
            mask.problem = InputError(ambiguous(match))
        elif match and accepted(match, mask.file.reading):
            mask.photo = match.case
            if not (mask.file.entry.declared and mask.file.entry.declared.photo):
                mask.rule = sys.intern(match.rule)
            mask.group = _label(mask, match.core, match.name)
        elif match and mask.file.reading.pairing != "reject":
            mask.problem, mask.group = question_pairing(match), match.rule
            if match.doubt is Doubt.UNLIKELY:
                mask.reason = f"No photo of this name lies in its place; {_called(match.case)} seems to be another."
        else:
            mask.reason = NO_CASE if predicted else NO_PHOTO
    for mask in masks:
        mask.group = mask.group or _label(mask, "", None)


def _label(mask: Planned, core: str, photo: Name | None) -> str:
    declared = mask.file.entry.declared
    return sys.intern((declared and declared.rater) or set_label(_set_path(mask, core, photo)))


def _set_path(mask: Planned, core: str, photo: Name | None) -> list[str]:
    name, declared = mask.file.name, mask.file.entry.declared
    shared = set(photo.place.folders) - {photo.place.root} if photo else ()
    inside = bool(declared and declared.photo)
    return set_path(mask.path, name, core or mask_stems(name.stem)[-1], shared, with_suffix=not inside)


def accepted(match: Match[Any], reading: Reading) -> bool:
    return not match.doubt or reading.pairing == "anyway" or (reading.pairing, match.doubt) == ("accept", Doubt.ASK)


def ambiguous(match: Match[Any]) -> str:
    return f"The name fits {match.rivals + 1} cases, and its folders do not say which: put it in one like its photo's."


def question_pairing(match: Match[Any]) -> Question:
    why = f"only if {match.rule}" if match.learned else "but in another folder or split"
    options = ("anyway",) if match.doubt is Doubt.UNLIKELY else ("accept", "reject")
    return Question("pairing", f"It is named like {_called(match.case)}, {why}. Do they belong together?", options)


def _called(photo: Planned | Known) -> str:
    return photo.path if isinstance(photo, Planned) else f"the case {photo.case}"


def _pair_predictions(plan: Plan, trusted: Container[str]) -> None:
    masks, photos = plan.of_role("mask"), plan.of_role("photo")
    _pair(plan, masks, trusted, predicted=True)
    covered = {mask.photo for mask in masks}
    for photo, match in zip(photos, plan.index.match([each.file.name for each in photos], "prediction"), strict=True):
        photo.role, photo.reason, photo.problem = "passed", "A photo, not a prediction.", None
        if match and match.case not in covered and photo.file.name.hint != "photo" and not photo.file.name.from_camera:
            photo.role, photo.reason = "mask", ""
            photo.problem = InputError("The picture looks like a photo or a figure, so it is not a mask.")
    paired = _one_format(mask for mask in masks if mask.photo)
    cases = [mask.photo for mask in paired]
    if len(set(cases)) == len(cases):
        return
    matches = plan.index.match([mask.file.name for mask in paired], "prediction", trusted=trusted)
    paths = [
        _set_path(mask, match.core if match else "", match.name if match else None)
        for mask, match in zip(paired, matches, strict=True)
    ]
    for mask, replicate in zip(paired, find_replicates(paths, cases), strict=True):
        mask.replicate = replicate
    counts = Counter((mask.photo, mask.replicate) for mask in paired)
    for mask in paired:
        if counts[mask.photo, mask.replicate] > 1:
            mask.problem = InputError("Another prediction is for the same case, so neither is used.")


def _one_format(masks: Iterable[Planned]) -> list[Planned]:
    """nnU-Net saves a case's probabilities beside its mask. They are meant if there is a threshold to cut them at."""
    saved: dict[str, list[Planned]] = defaultdict(list)
    for mask in masks:
        saved[mask.path.removesuffix(mask.file.name.extension)].append(mask)
    for twins in saved.values():
        arrays = [mask for mask in twins if mask.file.name.extension.lower() in (".npz", ".npy")]
        if len(twins) == 2 and len(arrays) == 1:
            twins.sort(key=lambda mask: (mask in arrays) == (mask.file.reading.threshold is None))
            spare = twins.pop()
            spare.role, spare.photo = "passed", None
            spare.reason = f"The {twins[0].file.name.extension} file beside it is used."
    return [mask for twins in saved.values() for mask in twins]
