"""Makes findings of the credentials that a change adds. No model has a part in it."""

from collections.abc import Iterable, Sequence

from sakura.change.diff import AddedSecret, FileDiff
from sakura.change.scan import MAX_SCANNED_BYTES
from sakura.records.review import Finding
from sakura.text.lines import shorten
from sakura.text.secret_files import is_secret_file
from sakura.text.translation import Speaker


def secret_findings(diffs: Iterable[FileDiff], say: Speaker) -> list[Finding]:
    """Return one finding for each credential in each file, on the first line that adds it."""
    findings: dict[tuple[str, str], Finding] = {}
    for diff in diffs:
        for secret in diff.secrets:
            if not secret.allowed:
                findings.setdefault((diff.path, secret.mask), _finding(diff.path, secret, say))
    return list(findings.values())


def _finding(path: str, secret: AddedSecret, say: Speaker) -> Finding:
    return Finding(
        id="",
        path=path,
        line=secret.line,
        end_line=secret.line,
        severity="critical",
        title=say("Credential in the code: {kind}", kind=secret.kind),
        body=say(
            "Remove it, and load it from the environment or a secret store. If it has been pushed, revoke it too, "
            "since git's history keeps it. If it is not real, put `sakura:allow` in a comment on its line."
        ),
        origin="secret",
        # The rest of the line may hold a password, and may change while the credential stays.
        quote=secret.mask,
    )


def secret_warnings(diffs: Sequence[FileDiff], say: Speaker) -> list[str]:
    """Return warnings about what the scan passed over."""
    allowed = [f"{diff.path}:{secret.line}" for diff in diffs for secret in diff.secrets if secret.allowed]
    closed = [diff.path for diff in diffs if diff.status == "added" and not diff.filter and is_secret_file(diff.path)]
    unscanned = [diff.path for diff in diffs if diff.unscanned]
    warnings = []
    if allowed:
        warnings.append(say("Credentials that a comment allows were not reported: {places}", places=_listed(allowed)))
    if closed:
        warnings.append(
            say("These look like files of secrets, which belong in .gitignore: {paths}", paths=_listed(closed))
        )
    if unscanned:
        limit = MAX_SCANNED_BYTES // 1_000_000
        warnings.append(
            say(
                "Files over {limit} MB were not scanned for credentials: {paths}", limit=limit, paths=_listed(unscanned)
            )
        )
    return warnings


def _listed(names: Sequence[str]) -> str:
    return shorten(", ".join(names[:10]), 600) + (f" (+{len(names) - 10})" if len(names) > 10 else "")
