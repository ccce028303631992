"""One file in `.sakura/`: read it, preview it, and commit an edit unless someone else was first."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from sakura.admin.editing import MAX_BYTES, files_for, limit_of, place_for, read_editable, readings
from sakura.admin.entries import EntryFacts, entry_facts
from sakura.admin.preview import preview
from sakura.admin.request import AdminRequest, CurrentRequest, Form, new_router
from sakura.errors import InputError, NotFound, SakuraError
from sakura.learning.commit import commit_memory, read_memory, redo_on_conflict
from sakura.memory.entries.entry import INDEX, is_entry_file
from sakura.memory.folder import as_spelled, full_path, short_path
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import HeldSnapshot, blob_id
from sakura.records import Record
from sakura.settings.layers import Layers
from sakura.storage.audit import Action, AwaitedCommit, text_difference
from sakura.text.encoding import decode
from sakura.text.lines import diff_lines
from sakura.text.translation import Speaker

FILE = "/repositories/<owner>/<repo>/memory/file"

router = new_router()


class Text(Record):
    revision: str | None = None
    """Git's id for the content. None: there is no such file."""
    text: str = ""
    locked: str = ""
    """Why it cannot be edited here."""
    encodings: tuple[str, ...] = ()
    """For a file that is not in Unicode: those that it may be in. It is locked until one is named."""


class File(Text):
    path: str
    """Relative to `.sakura/`."""
    limit: int
    """The most characters."""
    entry: EntryFacts | None


class Draft(Form):
    path: str = Field(max_length=4096, description="Relative to .sakura/.")
    text: str = Field(max_length=MAX_BYTES)


class Edit(Draft):
    revision: str | None = Field(None, description="Of the text that was edited. Left out for a new file.")
    encoding: str = Field("", description="For a file that is not in Unicode: how it was read. It is saved in UTF-8.")


class Saved(Record):
    path: str
    revision: str | None
    commit_url: str
    """Empty if nothing had changed."""
    warnings: tuple[str, ...]


class Preview(Record):
    html: str


class Overtaken(SakuraError):
    """Someone else edited the file first. Not a Conflict, which is retried: only a person can settle this."""

    def __init__(self, message: str, path: str, current: Text, ours: str) -> None:
        super().__init__(message)
        self.path = path
        self.current = current
        self.diff = diff_lines(current.text, ours)


@router.get(FILE, summary="A file's text; for an entry, its sources and its record too")
async def read_file(
    request: CurrentRequest,
    owner: str,
    repo: str,
    path: Annotated[str, Query()],
    encoding: Annotated[str, Query()] = "",
) -> File:
    say, path = request.say, full_path(path)
    async with request.cloud.open_project((await request.repository(owner, repo)).name) as project:
        settings = (await project.trusted()).settings
        snapshot = (await read_memory(project.memory, settings)).snapshot
        if (path := as_spelled(snapshot.files, path)) not in snapshot.files:
            raise NotFound(say("There is no {path}.", path=path))
        found = await _text(snapshot, path, encoding, say)
        is_entry = is_entry_file(path) and not found.locked
        entry = await entry_facts(project.store, snapshot, path, found.text, settings) if is_entry else None
    return File(**dict(found), path=short_path(path), limit=limit_of(path, settings), entry=entry)


@router.put(FILE, summary="Create or change a file. A 409 has the newer text in `current`")
async def save_file(request: CurrentRequest, owner: str, repo: str, edit: Edit) -> Saved:
    return await _commit(request, f"{owner}/{repo}", full_path(edit.path), edit.text, edit.revision, edit.encoding)


@router.delete(FILE, summary="Delete a file. A 409 has the newer text in `current`")
async def delete_file(
    request: CurrentRequest, owner: str, repo: str, path: Annotated[str, Query()], revision: Annotated[str, Query()]
) -> Saved:
    return await _commit(request, f"{owner}/{repo}", full_path(path), None, revision)


@router.post("/preview", summary="A text as safe HTML")
def preview_draft(draft: Draft) -> Preview:
    return Preview(html=preview(draft.path, draft.text))


@redo_on_conflict
async def _commit(
    request: AdminRequest, repository: str, path: str, text: str | None, revision: str | None, encoding: str = ""
) -> Saved:
    say = request.say
    action: Action = "file.delete" if text is None else "file.edit" if revision else "file.create"
    async with request.cloud.open_project((await request.repository(repository)).name) as project:
        settings = (await project.trusted()).settings
        async with request.audit.recording(action, short_path(path), repository=project.name) as recording:
            view = await read_memory(project.memory, settings)
            path = as_spelled(view.snapshot.files, path) if revision else place_for(view.snapshot, path, say)
            name, before = short_path(path), await _text(view.snapshot, path, encoding, say)
            old = before.text if before.revision else None
            # A file that is already as it should be is no conflict: the answer to an earlier try may have been lost.
            if before.revision != revision and old != text:
                raise Overtaken(_why_overtaken(name, revision, say), name, before, text or "")
            if before.locked and text is not None:
                raise InputError(before.locked)
            files = await files_for(view.snapshot, path, text, settings, say)
            blob = None if (saved := files[path]) is None else blob_id(saved.encode())
            subject = " ".join(f"chore(sakura): {action.removeprefix('file.')} {name} in the console".split())
            awaited = AwaitedCommit(after=view.revision, subject=subject, blob=blob)
            await recording.note(subject=name, changes=(text_difference(name, old, text),), awaited=awaited)
            commit = await commit_memory(project.memory, view, subject, files)
            url = commit.page if commit else ""
            await (recording.note(url=url) if commit else recording.withdraw())
    return Saved(
        path=name,
        revision=blob,
        commit_url=url,
        warnings=(await Layers().resolve(HeldSnapshot({path: text or ""}))).warnings,
    )


def _why_overtaken(name: str, revision: str | None, say: Speaker) -> str:
    if revision is None:
        return say("There is a file named {path} already. Choose another name.", path=name)
    return say("{path} has changed on GitHub meanwhile, so nothing was committed.", path=name)


async def _text(snapshot: Snapshot, path: str, encoding: str, say: Speaker) -> Text:
    if path not in snapshot.files:
        return Text()
    revision = snapshot.files[path].blob
    try:
        data = await read_editable(snapshot, path, say)
    except InputError as refusal:
        return Text(revision=revision, locked=str(refusal))
    locked = say("The index is rebuilt from the entries. Edit those instead.") if path == INDEX else ""
    texts = readings(data)
    if texts and encoding not in texts:
        locked = locked or say("This file is not in UTF-8. To edit it, choose the encoding in which it reads right.")
    return Text(revision=revision, text=texts.get(encoding) or decode(data), locked=locked, encodings=tuple(texts))
