"""One file in `.sakura/`: read it, preview it, and commit an edit unless someone else was first."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query
from pydantic import Field

from sakura.admin.editing import MAX_BYTES, diff_lines, files_for, limit_of, read_editable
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
from sakura.storage.audit import Action, text_difference
from sakura.text.encoding import decode
from sakura.text.translation import Speaker

FILE = "/repositories/<owner>/<repo>/memory/file"

router = new_router()


class Text(Record):
    revision: str | None = None
    """Git's id for the content. None: there is no such file."""
    text: str = ""
    locked: str = ""
    """Why it cannot be edited here."""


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

    def __init__(self, message: str, current: Text, ours: str) -> None:
        super().__init__(message)
        self.current = current
        self.diff = diff_lines(current.text, ours)


@router.get(FILE, summary="A file's text; for an entry, its sources and its record too")
async def read_file(request: CurrentRequest, owner: str, repo: str, path: Annotated[str, Query()]) -> File:
    say, path = request.say, full_path(path)
    async with request.cloud.open_project((await request.repository(owner, repo)).name) as project:
        settings = (await project.trusted()).settings
        snapshot = (await read_memory(project.memory, settings)).snapshot
        if (path := as_spelled(snapshot.files, path)) not in snapshot.files:
            raise NotFound(say("There is no {path}.", path=path))
        found = await _text(snapshot, path, say)
        is_entry = is_entry_file(path) and not found.locked
        entry = await entry_facts(project.store, snapshot, path, found.text, settings) if is_entry else None
    return File(**dict(found), path=short_path(path), limit=limit_of(path, settings), entry=entry)


@router.put(FILE, summary="Create or change a file. A 409 has the newer text in `current`")
async def save_file(request: CurrentRequest, owner: str, repo: str, edit: Edit) -> Saved:
    return await _commit(request, f"{owner}/{repo}", full_path(edit.path), edit.text, edit.revision)


@router.delete(FILE, summary="Delete a file. A 409 has the newer text in `current`")
async def delete_file(
    request: CurrentRequest, owner: str, repo: str, path: Annotated[str, Query()], revision: Annotated[str, Query()]
) -> Saved:
    return await _commit(request, f"{owner}/{repo}", full_path(path), None, revision)


@router.post("/preview", summary="A text as safe HTML")
def preview_draft(draft: Draft) -> Preview:
    return Preview(html=preview(draft.path, draft.text))


@redo_on_conflict
async def _commit(request: AdminRequest, repository: str, path: str, text: str | None, revision: str | None) -> Saved:
    say = request.say
    action: Action = "file.delete" if text is None else "file.edit" if revision else "file.create"
    async with request.cloud.open_project((await request.repository(repository)).name) as project:
        settings = (await project.trusted()).settings
        subject = f"chore(sakura): {action.removeprefix('file.')} {short_path(path)} in the console"
        async with request.audit.recording(action, short_path(path), repository=project.name) as record:
            view = await read_memory(project.memory, settings)
            path = as_spelled(view.snapshot.files, path)
            before = await _text(view.snapshot, path, say)
            # A file that is already as it should be is no conflict: the answer to an earlier try may have been lost.
            if before.revision != revision and (before.text if before.revision else None) != text:
                message = say(
                    "{path} has changed on GitHub meanwhile, so nothing was committed.", path=short_path(path)
                )
                raise Overtaken(message, before, text or "")
            files = await files_for(view.snapshot, path, text, settings, say)
            commit = await commit_memory(project.memory, view, subject, files)
    saved = files[path]
    url = "/commit/".join(commit.url.rsplit("/blob/", 1)) if commit else ""
    if commit:
        change = text_difference(short_path(path), before.text if before.revision else None, text)
        await request.audit.keep(record.model_copy(update={"subject": change.name, "changes": (change,), "url": url}))
    else:
        await request.audit.withdraw(record)
    return Saved(
        path=short_path(path),
        revision=None if saved is None else blob_id(saved.encode()),
        commit_url=url,
        warnings=(await Layers().resolve(HeldSnapshot({path: text or ""}))).warnings,
    )


async def _text(snapshot: Snapshot, path: str, say: Speaker) -> Text:
    if path not in snapshot.files:
        return Text()
    revision = snapshot.files[path].blob
    try:
        text = decode(await read_editable(snapshot, path, say))
    except InputError as refusal:
        return Text(revision=revision, locked=str(refusal))
    locked = say("The index is rebuilt from the entries. Edit those instead.") if path == INDEX else ""
    return Text(revision=revision, text=text, locked=locked)
