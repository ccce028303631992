"""The `learn` task: a model words the lessons, and code decides what each rests on and what it may do."""

import posixpath
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import Field

from sakura.agent.loop import Agent, converse, room
from sakura.agent.reading import reading_tools
from sakura.agent.session import Session
from sakura.agent.tools import Arguments, Tool, ToolError
from sakura.errors import InputError
from sakura.learning.check_trials import try_check
from sakura.learning.entry_tools import EntryEditor, SaveMemory
from sakura.learning.exceptions import narrow
from sakura.learning.known import in_full, known_entries
from sakura.learning.topics import Correction, Dispute, Topic
from sakura.memory.entries.entry import Entry, Evidence, Exemption
from sakura.memory.folder import in_folder
from sakura.memory.recall import missing_evidence
from sakura.model.tokens import estimate, head
from sakura.ports.files import Snapshot
from sakura.search.terms import similarity
from sakura.settings import Settings
from sakura.text.globs import matcher
from sakura.text.lines import shorten
from sakura.text.packing import pack
from sakura.text.prompts import instructions, render

LEARNER = Agent("learn", writes=True)


class SaveLesson(SaveMemory):
    check: dict[str, Any] | None = Field(
        None, description="For a structural rule: {language, pattern (ast-grep; matches bad code), message, severity}."
    )
    withhold: str | None = Field(None, description="For a dismissal: the kind of finding, worded like its title.")
    tentative: bool = Field(False, exclude=True, description="It may be a one-off: note it, and use it in no review.")


class JudgeReplies(Arguments):
    thread: int
    rejects: bool = Field(description="Whether the maintainers, in the end, reject the finding.")


def system_prompt(settings: Settings) -> str:
    return instructions("sakura.learning", "learn.jinja", settings.output_language)


def shown(topic: Topic) -> str:
    return render("sakura.learning", "dispute.jinja" if isinstance(topic, Dispute) else "correction.jinja", topic=topic)


@dataclass
class Study:
    """One reading of a pull request's topics. What comes of it is in `editor` and in `rejections`."""

    topics: Sequence[Topic]
    editor: EntryEditor
    default_branch: Callable[[], Awaitable[Snapshot]]
    """All of it, which only a check needs."""
    rejections: dict[str, bool] = field(default_factory=dict)
    _unread: set[str] = field(default_factory=set)
    """The entries of which the model has seen no more than a line."""

    async def run(self, session: Session) -> None:
        """One conversation, unless the topics do not fit the window."""
        self.editor.sources = [url for topic in self.topics for url in topic.urls]
        system, tools = system_prompt(session.settings), self._tools()
        tokens = room(session.settings, LEARNER, system, tools)
        cited = [name for topic in self.topics if isinstance(topic, Dispute) for name in topic.finding.memory]
        for page in self._pages(tokens * 2 // 3):
            known = known_entries(self.editor.entries, session.settings, " ".join(page.values()), tokens // 4, cited)
            self._unread = set(known.in_brief)
            prompt = render("sakura.learning", "topics.jinja", known=known.text, page=page)
            await converse(session, LEARNER, system, prompt, tools)

    def _tools(self) -> list[Tool]:
        save, forget = self.editor.tools
        tools = [*reading_tools(self.editor.snapshot, hidden=in_folder), forget]
        if any(isinstance(topic, Dispute) for topic in self.topics):
            tools.append(Tool("judge_replies", "Say what the replies to a finding mean.", JudgeReplies, self._judge))
        return [*tools, replace(save, arguments=SaveLesson, run=self._save)]

    def _pages(self, tokens: int) -> Iterator[dict[int, str]]:
        texts = ((number, head(shown(topic), tokens)) for number, topic in enumerate(self.topics, start=1))
        return map(dict, pack(texts, lambda text: estimate(text[1]), tokens))

    async def _judge(self, arguments: JudgeReplies) -> str:
        topic = dict(enumerate(self.topics, start=1)).get(arguments.thread)
        if not isinstance(topic, Dispute):
            raise ToolError(f"Thread {arguments.thread} is not about a finding of yours, so it needs no judgement.")
        self.rejections[topic.key] = arguments.rejects
        if not (arguments.rejects or topic.thumbed_down):
            for entry in self.editor.entries.entries:  # a save that came before the judgement was taken for a dismissal
                if entry.learned and entry.withhold and entry.sources and set(entry.sources) <= set(topic.urls):
                    self.editor.entries.put(entry.model_copy(update={"withhold": None}))
        return "Noted."

    async def _save(self, lesson: SaveLesson) -> str:
        topic, *others = self._origins(lesson)
        cited = [url for each in (topic, *others) for url in each.urls if url in lesson.sources]
        dismissed = topic if isinstance(topic, Dispute) and self._is_dismissal(topic, lesson) else None
        if dismissed and dismissed.finding.memory:
            return self._make_exception(dismissed, lesson, (cited or topic.urls)[0])
        old = self.editor.entries.get(lesson.name)
        if old and old.name in self._unread and not old.protected:
            self._unread.remove(old.name)
            raise ToolError(f"Not saved yet. Keep what still holds of this, and save it again:\n{in_full(old)}")

        fields: dict[str, object] = {"sources": tuple(cited or topic.urls[:1]), "withhold": None}
        if doubted := lesson.confidence is not None and lesson.confidence < self.editor.least_confidence:
            fields["confidence"] = None
        self._place(topic, lesson)
        lesson = _no_narrower_than(old, lesson) if old else lesson
        fields |= self._withholding(dismissed, lesson) if dismissed else {}
        # A part that fails its test is left out, so that the lesson is kept even if the model does not try again.
        problems = []
        if gone := await missing_evidence(lesson.evidence, self.editor.snapshot):
            fields["evidence"] = [item for item in lesson.evidence if item not in gone]
            paths = ", ".join(sorted({item.path for item in gone}))
            problems.append(f"Evidence was left out: it is not in {paths} on the default branch.")
        tried = bool(lesson.check) and not (old and (old.protected or old.check == lesson.check))
        if tried and (problem := await self._check_problem(lesson, withholds=bool(dismissed))):
            fields["check"] = None
            problems.append(f"The check was refused: {problem}.")
        answer = await self.editor.save(lesson.model_copy(update=fields), tentative=lesson.tentative or doubted)
        if tried and "check" not in fields:
            answer += " Its check passed the trials, and is kept."
        if problems:
            raise ToolError(" ".join([*problems, answer, "Save it again with that mended, or leave it as it is."]))
        return answer

    def _make_exception(self, topic: Dispute, lesson: SaveLesson, source: str) -> str:
        """Narrow the rules that a dismissed finding rested on: the one that the lesson names, or else all."""
        path, rules = topic.finding.path, topic.finding.memory
        paths = lesson.paths or ()
        if lesson.paths != () and not matcher(paths)(path):
            paths = (*paths, neighbours(path))
        exemption = Exemption(paths=paths, reason=shorten(lesson.content, 300), source=source)
        return narrow(self.editor, [lesson.name] if lesson.name in rules else rules, exemption)

    def _place(self, topic: Topic, lesson: SaveLesson) -> None:
        """A lesson that names no place belongs to the corrected files' top folders, and rests on those files."""
        unplaced = lesson.paths is None and not lesson.check
        files = topic.files if isinstance(topic, Correction) and unplaced else []
        folders = (neighbours("/".join(path.split("/")[:2])) for path in files)
        self.editor.paths = tuple(dict.fromkeys(folders)) if all("/" in path for path in files) else ()
        files = [] if "evidence" in lesson.model_fields_set else files
        self.editor.evidence = [Evidence(path=path) for path in files if path in self.editor.snapshot.files]

    def _origins(self, lesson: SaveLesson) -> list[Topic]:
        """The topics that the lesson cites (or else all), the one that it most likely comes from first."""
        cited = [topic for topic in self.topics if set(topic.urls) & set(lesson.sources)]

        def claim(topic: Topic) -> tuple[bool, float]:
            unfit = lesson.check if isinstance(topic, Dispute) else lesson.withhold
            return not unfit, _affinity(lesson, topic)

        return sorted(cited or self.topics, key=claim, reverse=True)

    def _is_dismissal(self, topic: Dispute, lesson: SaveLesson) -> bool:
        if topic.thumbed_down:
            return True
        # A model that draws a lasting lesson from the answer to an unfixed finding has judged it, in effect.
        related = lesson.withhold or set(topic.urls) & set(lesson.sources) or _affinity(lesson, topic)
        if related and not lesson.check:
            self.rejections.setdefault(topic.key, True)
        return self.rejections.get(topic.key, topic.dismissed)

    def _withholding(self, topic: Dispute, lesson: SaveLesson) -> dict[str, object]:
        if topic.finding.severity == "critical":
            raise ToolError("Not saved: the dismissal is counted, but a critical finding is never withheld.")
        path, old = topic.finding.path, self.editor.entries.get(lesson.name)
        paths = list(lesson.paths or ())
        if old and old.withhold:
            paths = [*old.paths, *paths]
        if not matcher(paths)(path):
            paths.append(neighbours(path))
        kind = lesson.withhold or (old and old.withhold) or topic.finding.title
        return {"withhold": kind, "paths": tuple(dict.fromkeys(paths))}

    async def _check_problem(self, lesson: SaveLesson, *, withholds: bool) -> str:
        if withholds:
            return "an entry that withholds findings has none"
        fixes = [fix for topic in self.topics if isinstance(topic, Correction) for fix in topic.fixes]
        old = self.editor.entries.get(lesson.name)
        paths = old.paths if old and lesson.paths is None else lesson.paths
        try:
            await try_check(lesson.check, paths or (), fixes, await self.default_branch())
        except InputError as error:
            return str(error)
        return ""


def _no_narrower_than(old: Entry, lesson: SaveLesson) -> SaveLesson:
    """Return the lesson with the paths and quotes of the entry that it updates, since one more case takes none away."""
    fields: dict[str, object] = {}
    if lesson.paths:
        fields["paths"] = old.paths and tuple(dict.fromkeys([*old.paths, *lesson.paths]))
    if "evidence" in lesson.model_fields_set:
        fields["evidence"] = list(dict.fromkeys([*(item for item in old.evidence if item.quote), *lesson.evidence]))
    return lesson.model_copy(update=fields)


def _affinity(lesson: SaveLesson, topic: Topic) -> float:
    texts = [remark.text for remark in topic.remarks]
    if isinstance(topic, Dispute):
        texts += [topic.finding.title, topic.finding.path]
    elif isinstance(topic, Correction):
        texts += [topic.code.rpartition("\n")[2], *(fix.path for fix in topic.fixes)]
    return similarity(
        " ".join([lesson.name, lesson.description, lesson.content, *(lesson.paths or ())]), " ".join(texts)
    )


def neighbours(path: str) -> str:
    """Return a pattern for the file's folder. At the root, which would be everything, for its kind of file."""
    folder, name = posixpath.split(re.sub(r"[\[\]]", r"\\\g<0>", path))
    suffix = posixpath.splitext(name)[1]
    return f"{folder}/**" if folder else f"/*{suffix}" if suffix else f"/{name}"
