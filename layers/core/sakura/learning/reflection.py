"""A reflection: the model's notes on one review or issue analysis, and the name that they are filed under."""

import hashlib
import itertools
import re
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from contextlib import asynccontextmanager
from datetime import date
from typing import Literal

from sakura.agent.loop import Agent, converse, room
from sakura.agent.session import Session
from sakura.change.diff import FileDiff
from sakura.errors import ModelFailed
from sakura.learning.commit import differing
from sakura.learning.storable import substance, within
from sakura.memory.folder import FOLDER, REFLECTIONS, reflections
from sakura.memory.guides import project_knowledge
from sakura.memory.recall import recall
from sakura.model.tokens import head
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.records import Stored
from sakura.storage.store import DAY, Store
from sakura.text.lines import shorten
from sakura.text.markdown import plain
from sakura.text.prompts import instructions, render

REFLECTOR = Agent("reflection")
MAX_CHARS = 6000
PART_CHARS = 24_000
"""Of the outcome, and of the diff: enough to learn from, and small enough to wait in one item of the store."""

_MOST_DOCUMENTS = 20
_LOOKED_BACK = 30
"""How many of the latest reflections are searched for the same change, besides those of its pull request."""
_HEADING = re.compile(r"^#+ .*$", re.MULTILINE)
_NO_NEWS = re.compile(r"(?:\W|nothing new)*", re.IGNORECASE)

MISSED = "memory/missed/"
KEEP_SECONDS = 30 * DAY


class Experience(Stored):
    """All that a reflection needs to know of a run. It can outlast the run's own records."""

    source: str
    """Names what is reflected on, so that it happens only once."""
    kind: Literal["PR", "ISSUE"]
    number: int
    """0 for a working tree."""
    head: str
    title: str = ""
    url: str = ""
    incremental: bool = False
    full: bool = False
    outcome: str
    """What Sakura made of it."""
    diff: str = ""
    fingerprint: str = ""
    """Of the changed lines, so that the same change is not reflected on twice."""


async def write_reflection(session: Session, experience: Experience, memory: Snapshot) -> str:
    """Ask the model for its notes, and return them under a heading."""
    settings = session.settings
    system = instructions("sakura.learning", "reflect.jinja", settings.output_language, kind=experience.kind)
    share = room(settings, REFLECTOR, system, (), None) // 10
    documents = await read_texts(memory, sorted(path for path in memory.files if _is_rules(path))[:_MOST_DOCUMENTS])
    entries = (await recall(memory, settings)).prompt(None, experience.diff or experience.outcome, max_tokens=share)
    prompt = render(
        "sakura.learning",
        "experience.jinja",
        kind=experience.kind,
        title=shorten(experience.title, 200),
        known=head((await project_knowledge(memory, settings))[:PART_CHARS], share),
        entries=entries,
        rules=head("\n\n".join(documents.values())[:PART_CHARS], share),
        outcome=head(experience.outcome, 3 * share),
        diff=head(experience.diff, 3 * share),
    )
    notes = substance(await converse(session, REFLECTOR, system, prompt))
    mark = f"\n{_mark(experience)}\n" if experience.fingerprint else ""
    return within(f"{_heading(session, experience)}\n\n{notes}", MAX_CHARS - len(mark)) + mark


def has_news(reflection: str) -> bool:
    """Whether it says more than "Nothing new", outside the first of its four sections, which is about one review."""
    _, opening, *sections = _HEADING.split(reflection)
    kept = sections[1:] if len(sections) >= 4 else [opening, *sections]
    return not _NO_NEWS.fullmatch(re.sub(r"(?m)^(https?://\S+|<!--.*-->)$", "", "\n".join(kept)))


def fingerprint_of(diffs: Iterable[FileDiff]) -> str:
    """Return a hash of what was added and removed. A rebase, which moves lines, leaves it as it is."""
    changed = sorted((diff.path, [line.sign + line.text for line in diff.lines if line.sign != " "]) for diff in diffs)
    return hashlib.sha256(repr(changed).encode()).hexdigest()[:16] if changed else ""


async def is_reflected_on(experience: Experience, memory: Snapshot, waiting: Mapping[str, str]) -> bool:
    """Whether a reflection on the same change exists. Its file tells, so that no store is needed."""
    if not experience.fingerprint:
        return False
    paths = sorted(reflections(memory.files), key=lambda path: (path.partition("_")[0], len(path), path))
    own = [path for path in paths if f"_PR{experience.number}_" in path]
    texts = await read_texts(memory, {*paths[-_LOOKED_BACK:], *own[-_LOOKED_BACK:]})
    return any(_mark(experience) in text for text in (*texts.values(), *waiting.values()))


def _mark(experience: Experience) -> str:
    return f"<!-- change {experience.fingerprint} -->"


def _is_rules(path: str) -> bool:
    return path.startswith(f"{FOLDER}rules/") and path.endswith(".md") and not path.endswith("/README.md")


def _heading(session: Session, experience: Experience) -> str:
    say, number = session.settings.say, experience.number
    if experience.kind == "ISSUE":
        heading = say("Reflection on issue {number}", number=number)
    elif number:
        heading = say("Reflection on pull request {number}", number=number)
    else:
        heading = say("Reflection on a local review")
    title = f": {plain(shorten(experience.title, 120))}" if experience.title else ""
    return f"# {heading}{title}\n\n{experience.url}".rstrip()


def name_reflection(experience: Experience, day: date, taken: Collection[str]) -> str:
    """Return a path that is not `taken`: `{date}_PR{n}[_incr{k}]_{sha7}.md` or `{date}_ISSUE{n}_{sha7}.md`."""
    subject = f"{experience.kind}{experience.number}"
    sha = experience.head[:7] if re.match("[0-9a-f]{7}", experience.head) else "0" * 7
    if experience.kind == "PR" and experience.number:
        pattern = re.compile(rf"_{subject}(?:_incr(\d+))?_([0-9a-f]{{7}})")
        earlier = [found for path in taken if (found := pattern.search(path))]
        # A push that changes every reviewed file leaves none unchanged, and is a follow-up all the same.
        pushed = not experience.full and any(found[2] != sha for found in earlier)
        if experience.incremental or pushed:
            subject += f"_incr{max((int(found[1] or 0) for found in earlier), default=0) + 1}"
    return _free_path(f"{REFLECTIONS}{day.isoformat()}_{subject}_{sha}.md", taken)


def placed(waiting: dict[str, str], snapshot: Snapshot) -> dict[str, str]:
    """Return the waiting reflections that are not committed yet, each at a path that nobody has taken meanwhile."""
    files: dict[str, str] = {}
    taken = set(snapshot.files)
    for wanted in differing(snapshot, waiting):
        taken.add(path := _free_path(wanted, taken))
        files[path] = waiting[wanted]
    return files


def _free_path(path: str, taken: Collection[str]) -> str:
    suffixed = (f"{path.removesuffix('.md')}_{number}.md" for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], suffixed) if candidate not in taken)


class Missed(Stored):
    """Learning that the model failed at, which gets one more try."""

    number: int
    experience: Experience | None = None
    """What is to be reflected on. None: the closed pull request is to be learned from."""


@asynccontextmanager
async def kept_if_failed(store: Store, missed: Missed) -> AsyncIterator[None]:
    """Keep the work for a second try if the model fails inside the block."""
    key = f"{MISSED}{missed.experience.source if missed.experience else missed.number}"
    try:
        yield
    except ModelFailed:
        await store.create(key, missed, keep_seconds=KEEP_SECONDS)
        raise
    await store.delete(key)
