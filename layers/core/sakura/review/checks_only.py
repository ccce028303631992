"""A review by the entries' checks and the scan for credentials: no model, no network, and nothing written."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import partial

from sakura.change.attributes import Attributes, attribute_files
from sakura.change.collect import collect
from sakura.change.diff import FileDiff
from sakura.change.readable import readable
from sakura.change.rules import Rules
from sakura.change.scan import scan_whole
from sakura.graph.syntax import language_of
from sakura.memory.checks import Checked, check_diffs, run_checks
from sakura.memory.entries.entry import Entry
from sakura.memory.recall import recall
from sakura.ports.files import Snapshot
from sakura.ports.snapshots import read_texts
from sakura.project import Project
from sakura.records.forge import ChangedFile, Changes
from sakura.records.review import Dropped, FileReceipt, Receipt, at_least
from sakura.review.secrets import secret_findings, secret_warnings
from sakura.review.threads.identity import named, ranked
from sakura.settings import Settings
from sakura.text.globs import matcher

Wanted = Callable[[str], bool]


async def check_changes(project: Project, changes: Changes, wanted: Wanted) -> Receipt:
    """Run the checks on the lines that the change adds to the wanted files."""
    settings = (await project.trusted()).settings
    base, head = [await project.repository.snapshot(revision) for revision in (changes.base, changes.revision)]
    files = tuple(file for file in changes.files if wanted(file.path))
    diffs = await collect(changes.model_copy(update={"files": files}), base, head, settings)
    reasons = {diff.path: diff.skipped or diff.unread for diff in diffs}
    run = partial(check_diffs, head=readable(head, settings), diffs=diffs, say=settings.say)
    receipt = await _check(project, run, reasons, diffs, base)
    return receipt.model_copy(update={"base": changes.base, "head": changes.head})


async def check_everything(project: Project, wanted: Wanted) -> Receipt:
    """Run the checks on every line of the wanted source files, except files that a review would set aside."""
    snapshot, resolved = await project.trusted()
    paths = sorted(path for path in snapshot.files if language_of(path) and wanted(path))
    reasons = await _set_aside(snapshot, paths, resolved.settings)
    scan = await scan_whole(snapshot, filter(wanted, snapshot.files)) if resolved.settings.scan_secrets else []
    lines = dict.fromkeys(path for path in paths if not reasons[path])
    run = partial(run_checks, head=readable(snapshot, resolved.settings), lines=lines, say=resolved.settings.say)
    return await _check(project, run, reasons, scan)


async def _set_aside(snapshot: Snapshot, paths: Collection[str], settings: Settings) -> dict[str, str | None]:
    attributes = Attributes(await read_texts(snapshot, attribute_files(paths) & snapshot.files.keys()))
    rules = Rules(matcher(settings.ignore_paths), attributes, settings.say)
    return {
        path: rules.reason_to_skip(ChangedFile(path=path, status="added"), None, snapshot.files[path]) for path in paths
    }


async def _check(
    project: Project,
    run: Callable[[Sequence[Entry]], Awaitable[Checked]],
    reasons: Mapping[str, str | None],
    scanned: Sequence[FileDiff],
    base: Snapshot | None = None,
) -> Receipt:
    trusted, resolved = await project.trusted()
    settings, say = resolved.settings, resolved.settings.say
    memory = await recall(trusted, settings, before=base)
    checked = await run(memory.entries)
    findings = [finding for finding in checked.findings if at_least(finding.severity, settings.min_severity)]
    warnings = [*resolved.warnings, *memory.warnings, *checked.warnings, *secret_warnings(scanned, say)]
    if not checked.valid and settings.scan_secrets:
        warnings.append(say("No entry in use has a valid check, so nothing was checked, except for credentials."))
    elif not checked.valid:
        warnings.append(say("No entry in use has a valid check, so nothing was checked."))
    slow = {path: say("a check took too long") for paths in checked.overran.values() for path in paths}

    def accounted(path: str) -> FileReceipt:
        if path in checked.too_large:
            return FileReceipt(path=path, status="unread", reason=checked.too_large[path])
        if path in checked.paths and path not in slow:
            return FileReceipt(path=path, status="reviewed")
        return FileReceipt(
            path=path, status="skipped", reason=reasons[path] or slow.get(path) or say("no check applies")
        )

    return Receipt(
        status="partial" if checked.too_large else "checks_only",
        base="",
        head="",
        findings=tuple(named([*secret_findings(scanned, say), *ranked(findings)], ())),
        files=tuple(map(accounted, reasons)),
        warnings=tuple(warnings),
        dropped=Dropped(filtered=len(checked.findings) - len(findings)),
    )
