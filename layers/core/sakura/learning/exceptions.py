"""What a dismissal does to the rule that its finding rested on, and how the pull request is told."""

from collections.abc import Iterator, Sequence

from sakura.agent.tools import ToolError
from sakura.learning.entry_tools import EntryEditor
from sakura.memory.entries.collection import Change
from sakura.memory.entries.entry import Entry, Exemption
from sakura.memory.entries.track_record import Counts
from sakura.memory.folder import in_folder
from sakura.memory.recall import applies
from sakura.records.forge import Pull
from sakura.settings import Settings
from sakura.text.markdown import code, plain


def narrow(editor: EntryEditor, names: Sequence[str], exemption: Exemption) -> str:
    """Give the named rules an exception, and return what to tell the model. One that leaves nothing is refused."""
    files = [path for path in editor.snapshot.files if not in_folder(path)]
    rules = [entry for name in names if (entry := editor.entries.get(name)) and not entry.withhold]
    narrowed = []
    for rule in rules:
        others = [old for old in rule.except_in if exemption.source != old.source and exemption.paths != old.paths]
        new = rule.model_copy(update={"except_in": (*others, exemption)})
        if exemption.paths and (applies(new, files) or not applies(rule, files)):
            editor.entries.put(new)
            editor.changes.append(
                Change(action="updated", name=rule.name, reason=f"not in {', '.join(exemption.paths)}")
            )
            narrowed.append(rule.name)
    if not narrowed:
        raise ToolError("Not saved: an exception must leave the rule some files. The dismissal lowers its confidence.")
    return f"Not saved as an entry of its own, but as an exception to {', '.join(narrowed)}."


def notices(entries: Sequence[Entry], pull: Pull, settings: Settings) -> Iterator[str]:
    """Yield a sentence for each rule that the pull request has narrowed, or has silenced though people stated it."""
    say, least = settings.say, settings.sakura_memory.entries.min_confidence
    for entry in entries:
        names = {"name": code(entry.name), "file": code(entry.file)}
        for exemption in entry.except_in:
            if exemption.source.startswith(f"{pull.url}#"):
                yield say(
                    "The rule {name} no longer applies to {paths}: {reason} To undo this, edit `except_in` in {file}.",
                    paths=", ".join(map(code, exemption.paths)),
                    reason=plain(exemption.reason),
                    **names,
                )
        record = entry.track_record
        if entry.stated and record and entry.confidence < least <= record.counting(pull.number, Counts()).confidence:
            yield say(
                "After this dismissal the rule {name} is under confidence {least}, and reaches no review. "
                "To keep it, raise `confidence` in {file}.",
                least=f"{least:g}",
                **names,
            )
