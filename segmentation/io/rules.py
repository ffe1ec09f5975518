"""Learn the prefix and suffix that pair two sets of names one to one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from segmentation.io.diagnoses import class_folder
from segmentation.io.names import split_named

WORD = re.compile(r"\d+|[^\W\d_]+")
LONGEST_PREFIX, LONGEST_SUFFIX = 4, 6
"""In words, where a run of digits is one."""
SAMPLE = 400
MOST_AFFIXES = 24

type Words = tuple[str, ...]
type Affix = tuple[Words, Words]
"""The words before and after the part of a name that tells its case."""
type Cores = dict[Words, list[int]]
"""The names that have an affix, by what is left without it."""

FOLDER = "/"
"""Starts the core of a name that is all affix, so that its folder tells its case."""


@dataclass(frozen=True)
class Rule:
    """Names with the affix `ours` belong to those with the affix `theirs` and the same core."""

    ours: Affix
    theirs: Affix
    pairs: dict[int, list[int]]
    our_count: int
    their_count: int
    rivalled: bool
    """Another affix on their side fits about as well."""
    from_zero: bool
    """Ours begin at a 0 that theirs lack, so the numbers may be off by one."""


def words_of(stem: str) -> Words:
    return tuple(WORD.findall(stem.casefold()))


def core_text(stem: str, affix: Affix) -> str:
    """Return a name without `affix`, spelled as it is."""
    spans = [match.span() for match in WORD.finditer(stem)]
    kept = spans[len(affix[0]) : len(spans) - len(affix[1])]
    return stem[kept[0][0] : kept[-1][1]] if kept else ""


def best_rule(ours: Mapping[int, tuple[str, str]], theirs: Mapping[int, tuple[str, str]]) -> Rule | None:
    """Return the rule that pairs most of `ours`. Both sides give a stem and its innermost folder for each key."""
    their_affixes = dict(_affixes(theirs))
    found = []
    for our_affix, our_cores in _affixes(ours):
        for their_affix, their_cores in their_affixes.items():
            shared = our_cores.keys() & their_cores.keys()
            if shared and not _names_another_case(our_affix, their_affix, next(iter(shared))):
                count = sum(len(our_cores[core]) for core in shared)
                found.append((count, -sum(map(len, (*our_affix, *their_affix))), our_affix, their_affix, our_cores))
    if not found:
        return None
    count, _, our_affix, their_affix, our_cores = max(found, key=lambda each: each[:4])
    their_cores = their_affixes[their_affix]
    pairs = {key: their_cores[core] for core, keys in our_cores.items() if core in their_cores for key in keys}
    targets = {key for keys in pairs.values() for key in keys}
    rivalled = any(
        2 * other_count > count
        and any(targets.isdisjoint(their_affixes[other][core]) for core in our_cores.keys() & their_affixes[other])
        for other_count, _, affix, other, _ in found
        if affix == our_affix
    )
    counts = (sum(map(len, cores.values())) for cores in (our_cores, their_cores))
    return Rule(
        our_affix, their_affix, pairs, next(counts), next(counts), rivalled, ("0",) in our_cores.keys() - their_cores
    )


def _affixes(names: Mapping[int, tuple[str, str]]) -> Iterator[tuple[Affix, Cores]]:
    """Yield the affixes that many of the names share, with those names."""
    words = {key: words_of(stem) for key, (stem, _) in names.items()}
    sample = list(words.values())[:: max(1, len(words) // SAMPLE)]
    counts = Counter(
        (each[:before], each[len(each) - after :])
        for each in sample
        for before in range(min(LONGEST_PREFIX, len(each)) + 1)
        for after in range(min(LONGEST_SUFFIX, len(each) - before) + 1)
    )
    for (prefix, suffix), count in counts.most_common(MOST_AFFIXES):
        if count * MOST_AFFIXES < len(sample):
            break
        cores = defaultdict(list)
        for key, each in words.items():
            end = len(each) - len(suffix)
            if end >= len(prefix) and each[: len(prefix)] == prefix and each[end:] == suffix:
                core = tuple(word.lstrip("0") or "0" for word in each[len(prefix) : end])
                if core or names[key][1]:
                    cores[core or (FOLDER, names[key][1].casefold())].append(key)
        yield (prefix, suffix), cores


def _names_another_case(ours: Affix, theirs: Affix, core: Words) -> bool:
    """Tell affixes that are part of a case's name: `7_a` is not `7_b`, and `val_7` is not `train_7`."""
    our_words, their_words = ours[0] + ours[1], theirs[0] + theirs[1]
    if core[0] == FOLDER:
        return any(word.isdigit() for word in our_words + their_words)
    if any(word.isdigit() and int(word[:9]) for word in their_words) and not any(map(str.isdigit, core)):
        return True
    ours_only, theirs_only = set(our_words) - set(their_words), set(their_words) - set(our_words)
    return any(
        any(map(is_kind, ours_only)) and any(map(is_kind, theirs_only)) for is_kind in (split_named, class_folder)
    ) or bool(ours_only and theirs_only and all(map(is_counter, ours_only | theirs_only)))


def is_counter(word: str) -> bool:
    return word.isdigit() or (len(word) == 1 and word.isascii())
