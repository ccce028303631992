"""Turns the reason for dismissing a finding in a checkout into memory, with no model."""

from sakura.errors import InputError
from sakura.learning.commit import commit
from sakura.memory.entries.collection import Entries
from sakura.memory.entries.entry import Entry, Exemption
from sakura.project import Project
from sakura.records.review import Finding
from sakura.settings import Settings
from sakura.text.globs import only_file
from sakura.text.lines import shorten


async def remember_dismissal(project: Project, settings: Settings, finding: Finding, reason: str) -> list[Entry]:
    """Except the finding's file from the rules that it rests on, or save an entry that withholds its kind there."""
    if not reason.strip():
        raise InputError("there is nothing to remember without a reason; give one with --reason")
    if finding.severity == "critical":
        raise InputError("a critical finding is never withheld; leave --remember out to dismiss it in this checkout")
    paths = (only_file(finding.path),)

    def save(entries: Entries) -> list[Entry]:
        rules = [rule for name in finding.memory if (rule := entries.get(name)) and not rule.withhold]
        if not rules:
            # The same reason for another file widens its entry. The title keeps two kinds of finding apart.
            content = f"{reason.strip()}\n\n> {finding.title}"
            wider = tuple(dict.fromkeys((*old.paths, *paths))) if (old := entries.saying(content)) else paths
            summary = shorten(" ".join(reason.split()), 120)
            draft = Entry.of(content=content, description=summary, type="feedback", paths=wider, withhold=finding.title)
            return [entries.save(draft, settings).entry]
        exemption = Exemption(paths=paths, reason=" ".join(reason.split()))
        for index, rule in enumerate(rules):
            others = (old for old in rule.except_in if old.paths != exemption.paths)
            rules[index] = rule.model_copy(update={"except_in": (*others, exemption)})
            entries.put(rules[index])
        return rules

    return await commit(project, settings, "chore(sakura): remember a dismissal", save)
