"""A review by the entries' checks and the scan for credentials: no model, no network, and nothing written."""

from collections.abc import Callable, Collection, Mapping, Sequence

from sakura.change.attributes import Attributes, attribute_files
from sakura.change.collect import collect
from sakura.change.diff import FileDiff
from sakura.change.readable import readable
from sakura.change.rules import Rules
from sakura.change.scan import scan_whole
from sakura.graph.syntax import language_of
from sakura.memory.checks import run_checks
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
    receipt = await _check(project, head, {diff.path: diff.added_lines for diff in diffs}, reasons, diffs, base)
    return receipt.model_copy(update={"base": changes.base, "head": changes.head})


async def check_everything(project: Project, wanted: Wanted) -> Receipt:
    """Run the checks on every line of the wanted source files, except files that a review would set aside."""
    snapshot, resolved = await project.trusted()
    paths = sorted(path for path in snapshot.files if language_of(path) and wanted(path))
    reasons = await _set_aside(snapshot, paths, resolved.settings)
    scan = await scan_whole(snapshot, filter(wanted, snapshot.files)) if resolved.settings.scan_secrets else []
    return await _check(project, snapshot, dict.fromkeys(paths), reasons, scan)


async def _set_aside(snapshot: Snapshot, paths: Collection[str], settings: Settings) -> dict[str, str | None]:
    attributes = Attributes(await read_texts(snapshot, attribute_files(paths) & snapshot.files.keys()))
    rules = Rules(matcher(settings.ignore_paths), attributes, settings.say)
    return {
        path: rules.reason_to_skip(ChangedFile(path=path, status="added"), None, snapshot.files[path]) for path in paths
    }


async def _check(
    project: Project,
    head: Snapshot,
    lines: Mapping[str, Collection[int] | None],
    reasons: Mapping[str, str | None],
    scanned: Sequence[FileDiff],
    base: Snapshot | None = None,
) -> Receipt:
    trusted, resolved = await project.trusted()
    settings, say = resolved.settings, resolved.settings.say
    memory = await recall(trusted, settings, before=base)
    head = readable(head, settings)
    checked = await run_checks(memory.entries, head, {path: lines[path] for path in lines if not reasons[path]}, say)
    findings = [finding for finding in checked.findings if at_least(finding.severity, settings.min_severity)]
    warnings = [*resolved.warnings, *memory.warnings, *checked.warnings, *secret_warnings(scanned, say)]
    if not checked.valid and settings.scan_secrets:
        warnings.append(say("No entry in use has a valid check, so nothing was checked, except for credentials."))
    elif not checked.valid:
        warnings.append(say("No entry in use has a valid check, so nothing was checked."))
    slow = {path: say("a check took too long") for paths in checked.overran.values() for path in paths}
    files = (
        FileReceipt(path=path, status="reviewed")
        if path in checked.paths and path not in slow
        else FileReceipt(path=path, status="skipped", reason=reason or slow.get(path) or say("no check applies"))
        for path, reason in reasons.items()
    )
    return Receipt(
        status="checks_only",
        base="",
        head="",
        findings=tuple(named([*secret_findings(scanned, say), *ranked(findings)], ())),
        files=tuple(files),
        warnings=tuple(warnings),
        dropped=Dropped(filtered=len(checked.findings) - len(findings)),
    )
