"""Turns a list of changed files into their diffs, or into the reason why one will not be read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sakura.change import kinds
from sakura.change.attributes import Attributes, attribute_files
from sakura.change.compare import compare_lines, unlisted_files
from sakura.change.diff import FileDiff, Hunk, Line
from sakura.change.notebooks import MAX_NOTEBOOK_BYTES, Notebook, compare_notebooks, is_notebook, read_notebook
from sakura.change.patch import BrokenPatch, parse_patch
from sakura.change.rules import Rules
from sakura.change.scan import scanned
from sakura.change.updates import with_moves
from sakura.ports.files import Snapshot, TreeFile
from sakura.ports.snapshots import CHUNK_BYTES, read_text, read_texts
from sakura.records.forge import ChangedFile, Changes
from sakura.settings import Settings
from sakura.text.encoding import decode, is_binary, is_utf8
from sakura.text.globs import matcher
from sakura.text.lines import lines_of
from sakura.text.packing import pack
from sakura.text.translation import Speaker

MAX_FILE_BYTES = 10_000_000
MAX_COMPARED_LINES = 200_000
MAX_DIFF_CHARS = 2_000_000
MAX_DATA_DIFF_CHARS = 200_000


@dataclass(frozen=True)
class _File:
    """A changed file, with what the trees hold on its two sides."""

    change: ChangedFile
    old: TreeFile | None
    new: TreeFile | None

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def old_path(self) -> str:
        return self.change.old_path or self.change.path

    @property
    def size(self) -> int:
        return max((side.size for side in (self.old, self.new) if side), default=0)

    def diff(
        self,
        hunks: tuple[Hunk, ...] = (),
        *,
        anchorable: bool = True,
        skipped: str | None = None,
        unread: str | None = None,
    ) -> FileDiff:
        names = self.change.model_dump(exclude={"patch"}) | {"old_blob": self.old.blob if self.old else ""}
        return FileDiff(**names, hunks=hunks, anchorable=anchorable, skipped=skipped, unread=unread)


async def collect(changes: Changes, base: Snapshot, head: Snapshot, settings: Settings) -> list[FileDiff]:
    """One diff for every changed file, in the order of their paths."""
    say = settings.say
    listed = [*changes.files, *([] if changes.complete else unlisted_files(changes.files, base.files, head.files))]
    files = [_with_sides(change, base, head) for change in listed]
    rules = Rules(matcher(settings.ignore_paths), await _base_attributes(files, base, head), say)

    diffs: dict[str, FileDiff] = {}
    for file in files:
        if reason := rules.reason_to_skip(file.change, file.old, file.new):
            diffs[file.path] = file.diff(skipped=reason)
        elif is_notebook(file.path):
            diffs[file.path] = await _notebook(file, base, head, say)
        elif hunks := _given_hunks(file):
            diffs[file.path] = _judged(file, hunks, say, anchorable=True)
    wanting = [file for file in files if _needs_content(file, diffs.get(file.path), head)]
    for chunk in pack(wanting, lambda file: file.size, CHUNK_BYTES):
        diffs |= await _from_contents(chunk, diffs, base, head, rules)
    ordered = [diffs.get(file.path) or _too_large(file, say) for file in sorted(files, key=lambda file: file.path)]
    ordered = await scanned(ordered, listed, base, head) if settings.scan_secrets else ordered
    return [
        await with_moves(diff, base, head)
        if settings.model and rules.is_only_generated(diff.path, diff.skipped)
        else diff
        for diff in ordered
    ]


def _with_sides(change: ChangedFile, base: Snapshot, head: Snapshot) -> _File:
    old = None if change.status == "added" else base.files.get(change.old_path or change.path)
    return _File(change, old, None if change.status == "deleted" else head.files.get(change.path))


async def _base_attributes(files: Sequence[_File], base: Snapshot, head: Snapshot) -> Attributes:
    paths = attribute_files(path for file in files for path in (file.path, file.old_path)) & base.files.keys()
    paths = {path for path in paths if base.files[path].size <= MAX_DATA_DIFF_CHARS}
    # The head is usually at hand, while each read of the base is a request.
    same = {path for path in paths if head.files.get(path) == base.files[path]}
    return Attributes(await read_texts(head, same) | await read_texts(base, paths - same))


def _given_hunks(file: _File) -> tuple[Hunk, ...]:
    if file.change.patch and len(file.change.patch) <= 2 * MAX_DIFF_CHARS:
        with suppress(BrokenPatch):
            return parse_patch(file.change.patch)
    return ()


async def _notebook(file: _File, base: Snapshot, head: Snapshot, say: Speaker) -> FileDiff:
    """Return the diff of a notebook's cells. Outputs and metadata are left out."""
    if file.size > MAX_NOTEBOOK_BYTES:
        return _too_large(file, say, text=True)
    old = await read_text(base, file.old_path) if file.old and is_notebook(file.old_path) else ""
    new = await read_text(head, file.path) if file.new else ""
    if old is None or new is None:
        return file.diff(unread=say("its content could not be fetched"))
    before = Notebook()
    with suppress(ValueError):  # a change that mends a broken notebook is read whole
        before = read_notebook(old)
    try:
        hunks, anchorable = compare_notebooks(before, read_notebook(new), _given_hunks(file))
    except ValueError:
        return file.diff(unread=say("it is not a valid notebook; look for the marks of a merge conflict"))
    if not hunks:
        return file.diff(skipped=say("only its outputs or metadata changed, so there is nothing to read"))
    return _within_limits(file, hunks, say, anchorable=anchorable)


def _needs_content(file: _File, diff: FileDiff | None, head: Snapshot) -> bool:
    if file.size > MAX_FILE_BYTES or is_notebook(file.path):
        return False
    return diff is None or bool(diff.hunks and (_garbled(file) or (head.whole and file.old and file.new)))


def _garbled(file: _File) -> bool:
    """Whether the patch has lost characters. Patches are read as UTF-8, whatever the file is."""
    return "\ufffd" in (file.change.patch or "")


async def _from_contents(
    files: Sequence[_File], diffs: dict[str, FileDiff], base: Snapshot, head: Snapshot, rules: Rules
) -> dict[str, FileDiff]:
    """The diffs that the files' contents supply or correct."""
    say = rules.say
    new = await head.read([file.path for file in files if file.new])
    headed = {
        file.path
        for file in files
        if kinds.has_generated_header(new.get(file.path, b"")) and "generated" not in rules.attributes.marks(file.path)
    }
    old = await base.read(
        [f.old_path for f in files if f.old and (f.path not in diffs or f.path in headed or _garbled(f))]
    )
    found = {}
    for file in files:
        before = old.get(file.old_path) if file.old else None
        # The header counts only if the base has it too: anyone can type one.
        if file.path in headed and kinds.has_generated_header(before or b""):
            found[file.path] = file.diff(skipped=say("generated (its header says so)"))
        elif file.path not in diffs:
            found[file.path] = _computed(file, before, new.get(file.path), say)
        elif _garbled(file):
            hunks = _respelt(diffs[file.path].hunks, before or b"", new.get(file.path, b""))
            found[file.path] = _judged(file, hunks, say, anchorable=True)
    return found


def _respelt(hunks: tuple[Hunk, ...], old: bytes, new: bytes) -> tuple[Hunk, ...]:
    """Return the hunks with each line's text taken from its whole file, which alone tells the encoding."""
    before, after = (dict(enumerate(lines_of(decode(side)), 1)) for side in (old, new))

    def respelt(line: Line) -> Line:
        return line._replace(text=after.get(line.new, line.text) if line.new else before.get(line.old or 0, line.text))

    return tuple(Hunk(heading=hunk.heading, lines=tuple(map(respelt, hunk.lines))) for hunk in hunks)


def _computed(file: _File, old: bytes | None, new: bytes | None, say: Speaker) -> FileDiff:
    sides = ((file.old, old, file.change.status != "added"), (file.new, new, file.change.status != "deleted"))
    if any(exists and content is None and not (side and side.mode == "submodule") for side, content, exists in sides):
        return file.diff(unread=say("its content could not be fetched"))
    if _is_binary(file.path, new if new is not None else old or b""):
        return file.diff(skipped=say("binary"))
    before, after = b"" if _is_binary(file.path, old or b"") else old or b"", new or b""
    if max(before.count(b"\n"), after.count(b"\n")) > MAX_COMPARED_LINES:
        return _too_large(file, say, text=True)
    return _judged(file, compare_lines(lines_of(decode(before)), lines_of(decode(after))), say, anchorable=False)


def _is_binary(path: str, content: bytes) -> bool:
    """Whether a file is binary. Source with a stray NUL is not, though git says so: that would be a way to hide it."""
    stray = kinds.language_by_name(path) and content.count(0) * 20 < len(content) and is_utf8(content)
    return is_binary(content) and not stray


def _judged(file: _File, hunks: tuple[Hunk, ...], say: Speaker, *, anchorable: bool) -> FileDiff:
    if all(_side(hunk, without="+") == _side(hunk, without="-") for hunk in hunks):
        return file.diff(skipped=say("only its line endings or encoding changed, so there is nothing to read"))
    return _within_limits(file, hunks, say, anchorable=anchorable)


def _within_limits(file: _File, hunks: tuple[Hunk, ...], say: Speaker, *, anchorable: bool) -> FileDiff:
    size = sum(len(line.text) + 2 for hunk in hunks for line in hunk.lines)
    if size > (MAX_DATA_DIFF_CHARS if kinds.is_data(file.path) else MAX_DIFF_CHARS):
        return _too_large(file, say, text=True)
    return file.diff(hunks, anchorable=anchorable)


def _side(hunk: Hunk, without: str) -> list[str]:
    return [line.text for line in hunk.lines if line.sign != without]


def _too_large(file: _File, say: Speaker, *, text: bool = False) -> FileDiff:
    """A diff for a file too large to read. If a person may have written it, it makes the review partial."""
    size = f"{max(file.size, len(file.change.patch or '')) / 1e6:.1f} MB"
    if kinds.is_hand_written(file.path) or (text and not kinds.is_data(file.path)):
        return file.diff(unread=say("too large to read ({size}); split it, or add it to ignore_paths", size=size))
    return file.diff(skipped=say("oversized data ({size})", size=size))
