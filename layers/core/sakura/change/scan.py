"""Finds the credentials that a change adds, and masks those that its diffs show."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sakura.change import kinds
from sakura.change.diff import AddedSecret, FileDiff, Hunk, Line
from sakura.change.patch import BrokenPatch, parse_patch
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import HeldSnapshot, stream
from sakura.records.forge import ChangedFile
from sakura.text.encoding import decode, is_binary
from sakura.text.secret_files import is_secret_file
from sakura.text.secrets import find_credentials, is_allowed, mask

MAX_SCANNED_BYTES = 50_000_000
_COMMENT_COLUMNS = 500
_RANDOM = re.compile(r"(?=[A-Za-z]{0,15}\d)[A-Za-z0-9]{16}|://\S+:\S")


async def scanned(
    diffs: Sequence[FileDiff], files: Iterable[ChangedFile], base: Snapshot, head: Snapshot
) -> list[FileDiff]:
    """Return the diffs masked, each with the credentials that its file gains, whether or not it will be read."""
    found: dict[str, list[AddedSecret]] = {}
    unpatched: dict[str, str] = {}
    for file in files:
        if (secrets := _added_in_patch(file.patch)) is not None:
            found[file.path] = secrets
        elif _has_new_text(file, base, head):
            unpatched[file.path] = file.old_path or file.path
    large = {path for path in unpatched if head.files[path].size > MAX_SCANNED_BYTES}
    found |= await _added_in_contents({new: old for new, old in unpatched.items() if new not in large}, base, head)

    def complete(diff: FileDiff) -> FileDiff:
        hunks, secrets = tuple(map(_masked_hunk, diff.hunks)), tuple(found.get(diff.path, ()))
        return diff.model_copy(update={"hunks": hunks, "secrets": secrets, "unscanned": diff.path in large})

    return list(map(complete, diffs))


async def scan_whole(snapshot: Snapshot, paths: Iterable[str]) -> list[FileDiff]:
    """Scan every line of the files, as if they had just been added."""
    files = [ChangedFile(path=path, status="added") for path in sorted(paths)]
    return await scanned(
        [FileDiff(path=file.path, status="added") for file in files], files, HeldSnapshot({}), snapshot
    )


def _added_in_patch(patch: str | None) -> list[AddedSecret] | None:
    """Return the credentials on a patch's added lines, or None if there is no patch to go by."""
    if not patch:
        return None
    try:
        return list(_added_in_hunks(parse_patch(patch))) if find_credentials(patch) else []
    except BrokenPatch:
        return None


def _has_new_text(file: ChangedFile, base: Snapshot, head: Snapshot) -> bool:
    old, new = base.files.get(file.old_path or file.path), head.files.get(file.path)
    if new is None or file.status == "deleted" or (old and file.status != "added" and old.blob == new.blob):
        return False
    return not (file.filter or is_secret_file(file.path) or kinds.has_binary_name(file.path))


async def _added_in_contents(
    old_paths: Mapping[str, str], base: Snapshot, head: Snapshot
) -> dict[str, list[AddedSecret]]:
    """Return the credentials that each file has and its old self lacks. The base is read only where there are any."""
    found = {path: secrets async for path, data in stream(head, old_paths) if (secrets := _in_file(path, data))}
    known = {
        path: {secret.mask for secret in _in_file(path, data)}
        async for path, data in stream(base, {old_paths[path] for path in found})
    }
    return {
        path: [secret for secret in secrets if secret.mask not in known.get(old_paths[path], ())]
        for path, secrets in found.items()
    }


def _in_file(path: str, data: bytes) -> list[AddedSecret]:
    if is_binary(data) and not kinds.language_by_name(path):
        return []
    return [secret for secret, _ in _secrets_in(decode(data))]


def _secrets_in(text: str) -> Iterator[tuple[AddedSecret, range]]:
    """Yield each credential worth reporting, with the lines that it stands on."""
    line, counted = 1, 0
    for credential in find_credentials(text):
        start, end = credential.spans[0][0], credential.spans[-1][1]
        line, counted = line + text.count("\n", counted, start), start
        lines = range(line, line + text.count("\n", start, end) + 1)
        if credential.reported:
            allowed = is_allowed(_around(text, start, end, is_key=len(credential.spans) > 1))
            yield AddedSecret(line=line, kind=credential.kind, mask=credential.mask, allowed=allowed), lines


def _around(text: str, start: int, end: int, *, is_key: bool) -> str:
    """Return what stands beside a span. A key's body takes no comment, so two more on each side count for it."""
    lines = 3 if is_key else 1
    before, after = text[max(start - _COMMENT_COLUMNS, 0) : start], text[end : end + _COMMENT_COLUMNS]
    return "\n".join([*before.split("\n")[-lines:], *after.split("\n")[:lines]])


def _added_in_hunks(hunks: Iterable[Hunk]) -> Iterator[AddedSecret]:
    for hunk in hunks:
        kept = [line for line in hunk.lines if line.new]
        for secret, lines in _secrets_in(_text(kept)):
            if added := [kept[number - 1].new for number in lines if kept[number - 1].sign == "+"]:
                yield secret.model_copy(update={"line": added[0]})


def _masked_hunk(hunk: Hunk) -> Hunk:
    # Git cuts a heading short, so one may hold the start of a credential, or a line from the middle of a key.
    if _RANDOM.search(hunk.heading):
        hunk = hunk.model_copy(update={"heading": ""})
    if not find_credentials(_text(hunk.lines)):
        return hunk
    # Each side is masked as a text of its own, so that a key's lines are seen together.
    masked: dict[Line, str] = {}
    for side in ([line for line in hunk.lines if line.old], [line for line in hunk.lines if line.new]):
        texts = mask(_text(side)).split("\n")
        masked |= {line: text for line, text in zip(side, texts, strict=False) if text != line.text}
    lines = tuple(line._replace(text=masked.get(line, line.text)) for line in hunk.lines)
    return Hunk(heading=hunk.heading, lines=lines)


def _text(lines: Sequence[Line]) -> str:
    return "\n".join(line.text for line in lines)
