"""Makes one entry of two that say the same."""

from collections.abc import Iterable

from sakura.memory.entries.entry import Entry


def with_sources(entry: Entry, sources: Iterable[str]) -> Entry:
    return entry.model_copy(update={"sources": _union(entry.sources, sources)})


def absorb(heir: Entry, duplicate: Entry) -> Entry:
    """`heir` with all that only `duplicate` had. A person's entry takes the sources and nothing else."""
    heir = with_sources(heir, duplicate.sources)
    if heir.protected:
        return heir
    gains = {
        "paths": _union(heir.paths, duplicate.paths) if heir.paths and duplicate.paths else (),
        "tags": _union(heir.tags, duplicate.tags),
        "evidence": _union(heir.evidence, duplicate.evidence),
        "check": heir.check or duplicate.check,
        "withhold": heir.withhold or duplicate.withhold,
        "extra": duplicate.extra | heir.extra,
    }
    return heir.model_copy(update=gains)


def loses_nothing(heir: Entry, duplicate: Entry) -> bool:
    """Whether the merged entry would still act wherever, and however, the duplicate does."""
    merged = absorb(heir, duplicate)
    covered = not merged.paths or (bool(duplicate.paths) and set(duplicate.paths) <= set(merged.paths))
    return covered and duplicate.check in (None, merged.check) and duplicate.withhold == heir.withhold


def _union[T](first: Iterable[T], second: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys([*first, *second]))
