"""Turns the guides that a team wrote into entries, each with its guide as its source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from sakura.agent.loop import Agent, converse, room
from sakura.agent.reading import reading_tools
from sakura.agent.session import Session
from sakura.errors import InputError, ModelFailed
from sakura.learning.commit import commit_files, read_memory, redo_on_conflict
from sakura.learning.entry_tools import EntryEditor
from sakura.learning.reports import NO_MODEL, has_model
from sakura.memory.entries.collection import Change, Entries, load_entries
from sakura.memory.entries.entry import SAKURA, Entry, Evidence
from sakura.memory.exported import without_exports
from sakura.memory.folder import FOLDER, in_folder
from sakura.model.tokens import estimate, head
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.project import Project
from sakura.project.logged_run import logged_run
from sakura.records.runs import Job
from sakura.settings import Settings
from sakura.text.lines import shorten
from sakura.text.markdown import markdown_parser
from sakura.text.prompts import instructions, render

ONBOARDER = Agent("learn", writes=True)
GUIDES = ("CONTRIBUTING.md", "CLAUDE.md", "AGENTS.md")
COPIED_CONFIDENCE = 0.6
_RULE_CHARS = range(8, 501)

_NOTHING = re.compile(r"\W*(nothing|none)\b", re.IGNORECASE)
"""Tells a considered "nothing to save" from rules that were written out in prose."""
_BINDING = re.compile(
    r"\b(?:must|never|always|should|do not|don[’']t|avoid|prefer)\b|^(?:use|keep|no|every|all)\b"
    r"|必须|禁止|不要|不得|不能|务必|避免|应该|应当|一律|统一|优先|请勿",
    re.IGNORECASE,
)
_RULES_HEADING = re.compile(r"style|convention|rule|standard|pitfall|gotcha|规范|约定|风格|规则", re.IGNORECASE)
_OTHER_HEADING = re.compile(
    r"conduct|licen[cs]e|install|set ?up|getting started|report|contents|thank|行为准则|许可|安装|目录|致谢",
    re.IGNORECASE,
)


class Guide(NamedTuple):
    path: str
    text: str

    @property
    def paths(self) -> tuple[str, ...]:
        """Where the guide applies: in its folder, unless that is one where GitHub looks for the project's guide."""
        folder = str(PurePosixPath(self.path).parent)
        for_all = folder in (".", ".github", ".claude") or self.path.lower() == "docs/contributing.md"
        return () if for_all else (f"{folder}/**",)


async def find_guides(snapshot: Snapshot) -> list[Guide]:
    """Return the guides, those at the root first. Of two with the same text, only one is kept."""
    names = {name.lower() for name in GUIDES}
    paths = [
        path
        for path, file in snapshot.files.items()
        if path.rpartition("/")[2].lower() in names and file.mode != "symlink" and not path.startswith(FOLDER)
    ]
    texts = {path: without_exports(text) for path, text in (await read_texts(snapshot, paths)).items()}
    guides: dict[str, Guide] = {}
    for path in sorted(texts, key=lambda path: (path.count("/"), path)):
        guides.setdefault(texts[path].strip(), Guide(path, texts[path]))
    return [guide for text, guide in guides.items() if text]


def stated_rules(guide: Guide) -> Iterator[Entry]:
    """Yield the paragraphs and list items that are phrased as rules, or listed under a heading of rules."""
    heading = ""
    tokens = markdown_parser().disable("inline").parse(guide.text)
    for opening, token in pairwise(tokens):
        text = " ".join(token.content.split())
        if opening.type == "heading_open":
            heading = text
        elif opening.type == "paragraph_open" and len(text) in _RULE_CHARS and not text.endswith((":", "：")):
            listed = opening.level > 0 and _RULES_HEADING.search(heading)
            if listed or (_BINDING.search(text) and not _OTHER_HEADING.search(heading)):
                # One line only: the next ones may start with a `>` that the parser has taken off.
                evidence = Evidence(path=guide.path, quote=token.content.partition("\n")[0].strip())
                yield Entry(
                    content=text,
                    confidence=COPIED_CONFIDENCE,
                    paths=guide.paths,
                    sources=(guide.path,),
                    evidence=(evidence,),
                    author=SAKURA,
                )


@dataclass(frozen=True)
class Onboarded:
    guides: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    warnings: tuple[str, ...] = ()


async def onboard(project: Project, job: Job, settings: Settings) -> Onboarded:
    """Make entries from the guides, in one commit. Running it again adds only what is new."""
    async with logged_run(project, job, settings) as session:
        return await _onboard(project, session)


@redo_on_conflict
async def _onboard(project: Project, session: Session) -> Onboarded:
    settings = session.settings
    view = await read_memory(project.memory, settings)
    if not (guides := await find_guides(view.snapshot)):
        return Onboarded(warnings=(f"There is no {', '.join(GUIDES[:-1])} or {GUIDES[-1]} with any text here.",))
    editor, warnings = EntryEditor(await load_entries(view.snapshot), view.snapshot, settings), list[str]()
    failure: ModelFailed | None = None
    if has_model(settings):
        try:
            for done, guide in enumerate(guides):
                project.progress(f"Reading {guide.path}", done, len(guides))
                await _read_guide(session, editor, guide)
        except ModelFailed as error:
            if not editor.changes:
                raise
            failure = error
    else:
        editor.changes, warnings = _copy_rules(editor.entries, guides, settings)
    subject = "chore(sakura): make entries from the project's guides"
    await commit_files(project, settings, view, subject, editor.finish())
    if failure:
        raise ModelFailed(f"{failure}. The entries made before that are kept: run it again for the rest")
    return Onboarded(tuple(guide.path for guide in guides), tuple(editor.changes), tuple(warnings))


def _copy_rules(entries: Entries, guides: Sequence[Guide], settings: Settings) -> tuple[list[Change], list[str]]:
    """Save the stated rules word for word while there is room. A guess from wording evicts nothing."""
    changes, left_out = [], 0
    for rule in (rule for guide in guides for rule in stated_rules(guide)):
        if entries.saying(rule.content):
            continue
        held = sum(entry.category == rule.category and not entry.tentative for entry in entries.entries)
        if held < settings.sakura_memory.entries.max_per_category:
            changes += entries.save(rule, settings).changes
        else:
            left_out += 1
    warnings = [f"Since {NO_MODEL}, what is phrased as a rule was copied word for word. Look the entries over."]
    if left_out:
        warnings.append(f"{left_out} more were left out, since conventions is full.")
    return changes, warnings


async def _read_guide(session: Session, editor: EntryEditor, guide: Guide) -> None:
    settings = session.settings
    editor.sources, editor.paths = [guide.path], guide.paths
    system = instructions("sakura.learning", "onboard.jinja", settings.output_language)
    tools = [*reading_tools(editor.snapshot, hidden=in_folder), *editor.tools]
    tokens = room(settings, ONBOARDER, system, tools)
    for page in _pages(guide.text, tokens * 2 // 3):
        known = (f"{entry.name}: {entry.summary}" for entry in editor.entries.confident(settings))
        values = {"known": head("\n".join(known), tokens // 4), "path": guide.path, "paths": guide.paths}
        saves = editor.saves
        for again in (False, True):
            prompt = render("sakura.learning", "onboard_guide.jinja", text=page, again=again, **values)
            answer = await converse(session, ONBOARDER, system, prompt, tools)
            if editor.saves > saves or _NOTHING.match(answer):
                break
        else:
            raise ModelFailed(f"the model saved nothing of {guide.path}, and answered {shorten(answer, 120)!r}")


def _pages(text: str, tokens: int) -> Iterator[str]:
    """Split the text to fit the window, between paragraphs where there are any."""
    while estimate(text) > tokens:
        page = head(text, tokens)
        if not page:
            raise InputError("the model's context window is too small to read a guide; see context_window_tokens")
        page = page.rpartition("\n\n")[0] or page
        yield page
        text = text[len(page) :].lstrip("\n")
    yield text
