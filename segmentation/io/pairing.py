"""The one rule by which a mask, a prediction or a table's row finds its case, and by which cases are named."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from segmentation.errors import InputError
from segmentation.io.names import Name, mask_stems, photo_stem

LONGEST_CASE_NAME = 200


class CaseIndex[T]:
    """Cases by name. Names match in any letter case; folders decide between namesakes."""

    def __init__(self) -> None:
        self._cases: dict[tuple[str, ...], list[tuple[Name, T]]] = defaultdict(list)

    def add(self, name: Name, case: T) -> None:
        """Make `case` findable under `name`. A case may have several."""
        stem = name.stem.casefold()
        for key in {stem, f"/{photo_stem(stem)}"}:
            self._cases[key,].append((name, case))
            if name.folders:  # Keeps the search short where thousands of folders each hold a `1.jpg`.
                self._cases[key, name.folders[-1].casefold()].append((name, case))

    def find(self, name: Name, *, exact: bool = False) -> T | None:
        """Return the case that `name` belongs to. Unless `exact`, words like `_mask` may follow the case's name."""
        stems = [stem.casefold() for stem in ([name.stem] if exact else mask_stems(name.stem))]
        for key in (*stems, *(f"/{stem}" for stem in stems)):
            nearby = self._cases.get((key, name.folders[-1].casefold())) if name.folders else None
            candidates = [
                (shared_folders(name, other), case)
                for other, case in nearby or self._cases.get((key,)) or ()
                if not contradict(name, other)
            ]
            if candidates:
                nearest = max(closeness for closeness, _ in candidates)
                best = list(dict.fromkeys(case for closeness, case in candidates if closeness == nearest))
                if len(best) > 1:
                    raise InputError(
                        f"The name fits {len(best)} cases, and its folders do not say which: "
                        "put it in a folder named like its photo's."
                    )
                return best[0]
        return None


def contradict(first: Name, second: Name) -> bool:
    """Tell whether two files lie in different splits or classes, so that they cannot be of one case."""
    return any(a and b and a != b for a, b in ((first.split, second.split), (first.category, second.category)))


def shared_folders(first: Name, second: Name) -> tuple[int, int]:
    """Measure how close two files lie: by the folders that they share, then by how few they do not."""
    ours, theirs = ({folder.casefold() for folder in (*name.folders, name.split) if folder} for name in (first, second))
    return len(ours & theirs), -len(ours ^ theirs) if ours & theirs else 0


def name_cases(names: Sequence[Name], taken: Iterable[str] = ()) -> list[str]:
    """Name new cases by their stems, and by `folder/stem` where that collides with another or with one `taken`."""
    used = {name.casefold() for name in taken}
    options = [_spellings(name) for name in names]
    counts = Counter(spelling.casefold() for spellings in options for spelling in spellings)
    repeats: Counter[str] = Counter()
    chosen = []
    for spellings in options:
        free = (each for each in spellings if counts[each.casefold()] == 1 and each.casefold() not in used)
        base = choice = next(free, spellings[0])
        while choice.casefold() in used:
            repeats[base] += 1
            choice = f"{base}-{repeats[base] + 1}"
        used.add(choice.casefold())
        chosen.append(choice)
    return chosen


def _spellings(name: Name) -> list[str]:
    stem = name.stem[:LONGEST_CASE_NAME]
    folders = [*name.folders, name.split] if name.split else list(name.folders)
    tails = [folders[-depth:] for depth in range(1, len(folders) + 1)]
    if name.split and name.folders:
        tails[1:] = [[name.folders[-1]], *([name.split, *name.folders[-depth:]] for depth in range(1, len(folders)))]
    longer = ("/".join([*tail, stem]) for tail in tails)
    return [stem, *(spelling for spelling in longer if len(spelling) <= LONGEST_CASE_NAME)]
