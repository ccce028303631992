"""A receipt as SARIF 2.1.0, which code scanning and editors read."""

from importlib.metadata import version
from urllib.parse import quote

from sakura.records.review import Finding, Receipt, Severity

_LEVELS: dict[Severity, str] = {"critical": "error", "major": "error", "minor": "warning", "suggestion": "note"}


def sarif(receipt: Receipt) -> dict[str, object]:
    rules = {_rule(finding): _rule_text(finding) for finding in receipt.findings}
    notices = [
        *(("error", f"{file.path} was not read: {file.reason}") for file in receipt.files if file.status == "unread"),
        *(("warning", warning) for warning in receipt.warnings),
    ]
    driver = {
        "name": "Sakura Reviewer",
        "version": version("sakura-reviewer"),
        "rules": [{"id": rule, "shortDescription": {"text": text}} for rule, text in rules.items()],
    }
    invocation = {
        "executionSuccessful": not receipt.incomplete,
        "toolExecutionNotifications": [{"level": level, "message": {"text": text}} for level, text in notices],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [_result(finding) for finding in receipt.findings],
        "properties": {"status": receipt.status, "base": receipt.base, "head": receipt.head},
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(finding: Finding) -> str:
    if finding.origin == "secret":
        return "secret"
    checked = finding.origin == "check" and finding.memory
    return f"check/{finding.memory[0]}" if checked else f"review/{finding.severity}"


def _rule_text(finding: Finding) -> str:
    if finding.origin == "secret":
        return "A credential in the code"
    return finding.title if finding.origin == "check" else f"Found in review: {finding.severity}"


def _result(finding: Finding) -> dict[str, object]:
    file = {"uri": quote(finding.path)}
    lines = {"startLine": finding.line, "endLine": finding.end_line}
    # The numbers of deleted lines would point at other code in the file as it is now.
    place = {"artifactLocation": file, "region": {"startLine": 1} if finding.deleted else lines}
    result: dict[str, object] = {
        "ruleId": _rule(finding),
        "level": _LEVELS[finding.severity],
        "message": {"text": f"{finding.title}\n\n{finding.body}".strip()},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"sakuraFinding/v1": finding.id},
        "properties": {"severity": finding.severity, "deleted": finding.deleted},
    }
    if finding.suggestion is not None and not finding.deleted:
        replacement = {"deletedRegion": lines, "insertedContent": {"text": finding.suggestion}}
        result["fixes"] = [{"artifactChanges": [{"artifactLocation": file, "replacements": [replacement]}]}]
    return result
