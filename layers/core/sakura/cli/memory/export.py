"""`sakura memory export`: hands the entries to the team's coding agents."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click

from sakura.cli.options import Exit, Invocation, shared_options
from sakura.errors import InputError
from sakura.local.worktree import WorkingTree
from sakura.memory.entries.entry import Entry
from sakura.memory.exported import FORMATS, ExportTarget, RuleFormat, is_exported, rule_texts, with_block
from sakura.memory.recall import recall
from sakura.text.encoding import decode, encoding_of


@click.command("export")
@click.option("--to", "target", required=True, type=click.Choice(get_args(ExportTarget), case_sensitive=False))
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if the rules are out of date.")
@shared_options
async def command(call: Invocation, target: ExportTarget, check: bool) -> int:
    """Write the entries that are in use as rules for a coding agent, or as a block in AGENTS.md.

    Run it again when memory has changed. It touches only what it wrote.
    """
    async with call.project() as project:
        _, settings = await call.trusted(project)
        tree = project.repository
        assert isinstance(tree, WorkingTree)
        # Its own files alone: what is inherited may be private, and its home can export it.
        memory = await recall(await tree.snapshot((await tree.about()).default_head), settings)
    call.warn(*memory.warnings)
    root, say = tree.root, settings.say
    try:
        changes = (
            _rule_changes(root, memory.entries, FORMATS[target])
            if target in FORMATS
            else _guide_change(root, memory.entries)
        )
        for path, data in {} if check else changes.items():
            _write(root / path, data)
    except OSError as error:
        raise InputError(say("cannot use {path}: {why}", path=error.filename, why=error.strerror)) from None
    heading = say("Out of date:") if check else say("Exported the entries in use ({count}):", count=len(memory.entries))
    lines = [heading, *(f"  {'-' if data is None else '+'} {path}" for path, data in changes.items())]
    result = {
        "entries": [entry.name for entry in memory.entries],
        "written": [path for path, data in changes.items() if data is not None],
        "removed": [path for path, data in changes.items() if data is None],
    }
    call.emit(result, "\n".join(lines) if changes else say("The exported rules are up to date."))
    return Exit.FINDINGS if check and changes else Exit.DONE


def _rule_changes(root: Path, entries: Sequence[Entry], form: RuleFormat) -> dict[str, bytes | None]:
    """Return the files to write, and (as None) to remove."""
    files = _inside(root, form.folder).glob(f"*{form.suffix}")
    present = {form.folder + file.name: "" if file.is_symlink() else decode(file.read_bytes()) for file in files}
    wanted = rule_texts(entries, form)
    if theirs := [path for path in wanted if path in present and not is_exported(present[path])]:
        raise InputError(f"{theirs[0]} was not written by Sakura; move it, or rename the entry")
    gone = {path: None for path, text in present.items() if path not in wanted and is_exported(text)}
    return gone | {path: text.encode() for path, text in wanted.items() if present.get(path) != text}


def _guide_change(root: Path, entries: Sequence[Entry]) -> dict[str, bytes | None]:
    name = next((file.name for file in sorted(root.iterdir()) if file.name.lower() == "agents.md"), "AGENTS.md")
    before = file.read_bytes() if (file := _inside(root, name)).exists() else b""
    encoding = encoding_of(before)
    try:
        old = before.decode(encoding)
        new = with_block(old, entries)
        return {name: new.encode(encoding)} if new != old else {}
    except UnicodeError:
        raise InputError(f"{name} is in {encoding}, which cannot hold every entry; save it as UTF-8") from None


def _inside(root: Path, path: str) -> Path:
    if not (root / path).resolve().is_relative_to(root.resolve()):
        raise InputError(f"{path} leads out of the repository, by a symbolic link")
    return root / path


def _write(file: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink()
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
