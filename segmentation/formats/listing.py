"""The files that arrived together, while readers find annotations among them and tie those to their photos."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from segmentation.errors import InputError
from segmentation.formats.drawing import Drawing
from segmentation.formats.parsing import explained
from segmentation.io.entries import Declared, Entry, printable
from segmentation.io.limits import MB, Limits
from segmentation.io.names import PHOTO_SUFFIX, is_clutter, split_named

UPLOADS = "data/upload"
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
"""Label Studio puts it before the name of each uploaded file, and it stays in every format that Label Studio writes."""
_ROBOFLOW = re.compile(r"(.+?)(?:[_-](?:jpe?g|png|bmp|tiff?|webp|heic))*\.rf\.[0-9a-z]{20,}(?=\.|$)", re.IGNORECASE)
_DRAWING_GROWTH, _DRAWING_OVERHEAD = 16, 4096
"""An encoded drawing is at most this many times the size of the text that it came from, plus this many bytes."""


@dataclass(frozen=True, slots=True)
class Annotated:
    """What an annotation file holds for one photo, from one annotator."""

    photo: str
    """Its path, as the file gives it."""
    draw: Callable[[], Drawing]
    outlined: bool
    """It has outlines, or is marked as having no lesion."""
    size: int = 0
    """How many bytes of the file its outlines take."""
    unread: Collection[str] = ()
    """The kinds of its shapes that are no outline, in the plural."""
    rater: str = ""
    split: str = ""


class Listing:
    def __init__(self, entries: list[Entry], *, predicted: bool = False) -> None:
        self.entries, self.predicted = entries, predicted
        self.deferred: dict[str, list[Any]] = defaultdict(list)
        """What each reader keeps, under its tool's name, until every file has been seen."""
        self._changed: dict[str, Entry] = {}
        self._added: dict[str, list[Entry]] = defaultdict(list)
        self._new_names: dict[str, str] = {}

    def unclaimed(self) -> Iterator[Entry]:
        for entry in self.entries:
            if not (entry.problem or entry.declared or entry.path in self._changed):
                yield entry

    def with_suffix(self, *suffixes: str) -> list[Entry]:
        return [each for each in self.unclaimed() if each.path.lower().endswith(suffixes) and not is_clutter(each.path)]

    @cached_property
    def by_path(self) -> dict[str, Entry]:
        return {entry.path: entry for entry in self.entries}

    @contextmanager
    def reading(self, entry: Entry) -> Iterator[None]:
        """Make any failure inside the block that entry's problem."""
        try:
            with explained():
                yield
        except InputError as error:
            self.refuse(entry, str(error))

    def refuse(self, entry: Entry, problem: str) -> None:
        self._added.pop(entry.path, None)
        self._changed[entry.path] = replace(entry, problem=printable(problem))

    def declare(self, entry: Entry, declared: Declared) -> None:
        self._changed[entry.path] = replace(entry, declared=declared)

    def pass_over(self, entry: Entry, reason: str) -> None:
        self.declare(entry, Declared("passed", reason=printable(reason)))

    def add(self, source: Entry, name: str, make: Callable[[], bytes], size: int, declared: Declared) -> str:
        """List part of `source` as an entry of its own, whose bytes are made on demand. Return its path."""
        size = min(size, int(Limits.current().max_file_mb * MB))
        entry = Entry.of(f"{source.path}/{name}", partial(_explaining, make), declared, size)
        self._added[source.path].append(entry)
        return entry.path

    def take(self, source: Entry, tool: str, found: list[Annotated], photos: list[str] | None = None) -> None:
        """List a mask for each photo that `source` outlines. `photos` are their paths, if the reader has found them."""
        unread = {kind for each in found for kind in each.unread}
        if unread and not any(each.outlined for each in found):
            raise InputError(_no_outline(f"This {tool} file", unread))
        photos = photos or self._photos_of(source, found)
        several = len({each.rater for each in found if each.outlined}) > 1
        names: Counter[str] = Counter()
        bare = 0
        for each, photo in zip(found, photos, strict=True):
            self._declare_photo(photo, each.split)
            rater = printable(each.rater)[:200] if several else ""
            name = "/".join(filter(None, (rater.replace("/", "_")[:60], posixpath.basename(photo)[:120] or "_")))
            names[name] += 1
            name += f" ({names[name]})" * (names[name] > 1)
            if each.outlined or (self.predicted and not each.unread):
                size = _DRAWING_GROWTH * each.size + _DRAWING_OVERHEAD
                declared = Declared("mask", photo=photo, rater=rater, split=each.split)
                self.add(source, name, partial(_encoded, each.draw), size, declared)
            elif each.unread:
                problem = printable(_no_outline("The photo", each.unread))
                self._added[source.path].append(Entry(f"{source.path}/{name}", problem=problem))
            else:
                bare += 1
        notes = [f"Read as {tool}."]
        notes += [f"Photos without a shape get no mask: {bare:,} here."] * bool(bare)
        notes += [f"Its {' and '.join(sorted(unread))} are no outlines, and were left out."] * bool(unread)
        self.pass_over(source, " ".join(notes))

    def photo_at(self, path: str, *, any_suffix: bool = False) -> str | None:
        """Return the listed path of the photo at exactly `path`, letter case aside."""
        found = self._by_stem.get(_key(path if any_suffix else PHOTO_SUFFIX.sub("", path)), [])
        found = [each for each in found if any_suffix or _key(each) == _key(path)]
        return found[0] if len(found) == 1 else None

    def find_photo(self, source: Entry, path: str) -> str | None:
        """Return the listed path of a photo that ends as `path` does, unless it is another file's."""
        found = self._find(clean_path(path), set(source.path.split("/")[:-1]), alone=True)
        # With a folder for each patient, a namesake has annotations of its own beside it.
        return found if found and f"{PHOTO_SUFFIX.sub('', found)}.json" not in self.by_path else None

    def expanded(self) -> list[Entry]:
        uses = Counter((posixpath.dirname(path), name) for path, name in self._new_names.items())
        for path, name in self._new_names.items():
            # Roboflow's augmented copies of a photo differ only in what would be cut off.
            if uses[posixpath.dirname(path), name] == 1 and (declared := self._changed[path].declared):
                self.declare(self.by_path[path], replace(declared, name=name))
        return [
            each
            for entry in self.entries
            for each in (self._changed.get(entry.path, entry), *self._added.get(entry.path, ()))
        ]

    def _photos_of(self, source: Entry, found: list[Annotated]) -> list[str]:
        """Give each photo's listed path or, if it is not here, the name that it had before a tool changed it."""
        paths = [clean_path(each.photo) for each in found]
        namesakes = Counter(posixpath.basename(path) for path in set(paths))
        all_prefixed = have_upload_prefixes(namesakes)
        photos = []
        for path, each in zip(paths, found, strict=True):
            folder, name = posixpath.split(path)
            prefixed = all_prefixed or folder == UPLOADS
            original = posixpath.join("" if folder == UPLOADS else folder, original_name(name, prefixed=prefixed))
            hints = {*source.path.split("/")[:-1], each.split}
            listed = (self._find(tried, hints, alone=namesakes[name] == 1) for tried in dict.fromkeys((path, original)))
            photos.append(next(filter(None, listed), original))
            if prefixed and posixpath.basename(photos[-1]) == name and photos[-1] in self.by_path:
                self.rename(photos[-1], PHOTO_SUFFIX.sub("", posixpath.basename(original)))
        return photos

    def rename(self, photo: str, name: str) -> None:
        self._new_names[photo] = name

    def _find(self, path: str, hints: set[str], *, alone: bool) -> str | None:
        """Match as many of the path's folders as can be; those of another machine will not be here."""
        parts = _key(path).split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts) if alone else max(1, len(parts) - 1)))
        found = next(filter(None, map(self._by_tail.get, tails)), [])
        if len(found) > 1:
            shared = {
                each: sum(part in hints or split_of(part) in hints - {""} for part in each.split("/")) for each in found
            }
            most = max(shared.values())
            found = [each for each in found if shared[each] == most]
        return found[0] if len(found) == 1 else None

    def _declare_photo(self, path: str, split: str) -> None:
        if (entry := self.by_path.get(path)) and not entry.problem and path not in self._changed:
            self.declare(entry, Declared("photo", split=split))
            if renamed := _ROBOFLOW.match(posixpath.basename(path)):
                self.rename(path, renamed[1])

    @cached_property
    def _photos(self) -> list[str]:
        return [each.path for each in self.entries if PHOTO_SUFFIX.search(each.path) and not is_clutter(each.path)]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._photos:
            index[_key(PHOTO_SUFFIX.sub("", path))].append(path)
        return index

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._photos:
            parts = _key(path).split("/")
            for start in range(len(parts)):
                index["/".join(parts[start:])].append(path)
        return index


def clean_path(path: str) -> str:
    """Make another machine's path relative, with forward slashes."""
    parts = re.split(r"[\\/]", re.sub(r"^[A-Za-z]:", "", printable(path[-400:])))
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def have_upload_prefixes(names: Iterable[str]) -> bool:
    """Tell them from dates, which are eight digits too."""
    prefixes = [_UPLOAD_PREFIX.match(name) for name in names]
    return all(prefixes) and any(re.search("[a-f]", prefix[0]) for prefix in prefixes if prefix)


def original_name(name: str, *, prefixed: bool) -> str:
    """Undo the renaming of Label Studio and of Roboflow."""
    return _ROBOFLOW.sub(r"\1", _UPLOAD_PREFIX.sub("", name) if prefixed else name)


def split_of(name: str) -> str:
    """Return the split that a name such as `instances_val2017` speaks of, if it is one."""
    splits = {split_named(word) for word in re.findall("[A-Za-z]+", name)} - {""}
    return splits.pop() if len(splits) == 1 else ""


def _key(path: str) -> str:
    """An upload to Label Studio turns spaces into underscores."""
    return path.casefold().replace(" ", "_")


def _no_outline(subject: str, kinds: Iterable[str]) -> str:
    return f"{subject} has {' and '.join(sorted(kinds))} alone, which give no outline. Export polygons or masks."


def _encoded(draw: Callable[[], Drawing]) -> bytes:
    return draw().encode()


def _explaining(make: Callable[[], bytes]) -> bytes:
    with explained():
        return make()
