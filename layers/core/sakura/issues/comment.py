"""The comment under an issue: its analysis, or why there is none."""

from collections.abc import Sequence
from urllib.parse import quote

from sakura.issues.analysis import Analysis
from sakura.text.lines import shorten
from sakura.text.markdown import code, defuse, plain
from sakura.text.translation import Speaker

_SUMMARY_CHARS = 6000
_ANALYSIS_BEGINS = "<!-- sakura-analysis -->"


def analysis_comment(analysis: Analysis, files_url: str, warnings: Sequence[str], say: Speaker) -> str:
    """Render an analysis as a comment. A file is shown at `{files_url}/{path}`."""
    facts = [
        say("**Category:** {category}", category=_term(analysis.category, say)),
        say("**Priority:** {priority}", priority=_term(analysis.priority, say)),
    ]
    if analysis.labels:
        facts.append(say("**Labels:** {labels}", labels=", ".join(map(code, analysis.labels))))
    parts = [_title(say), " · ".join(facts), defuse(shorten(analysis.summary, _SUMMARY_CHARS))]
    if analysis.files:
        links = [f"- [{code(path)}]({files_url}/{quote(path)})" for path in analysis.files]
        parts.append("\n".join([say("**Files likely involved**"), *links]))
    if analysis.duplicates:
        # GitHub shows the title of an issue in a list. Written here, an outsider's would reach the reflection.
        rows = [f"- #{issue.number} ({sure:.0%})" for issue, sure in analysis.duplicates]
        parts.append("\n".join([say("**Likely duplicates**"), *rows]))
    return "\n\n".join([*parts, *(f"> {plain(warning)}" for warning in warnings), _footer(say)])


def failure_comment(reason: str, say: Speaker) -> str:
    failed = say("The analysis failed, and nothing was changed: {reason}", reason=plain(shorten(reason, 500)))
    return "\n\n".join([_title(say), failed, _footer(say)])


def revised(comment: str, *, is_analysis: bool, posted: str) -> str:
    """What takes the place of the `posted` comment. A failure stands above the last good analysis, which stays."""
    if is_analysis:
        return f"{_ANALYSIS_BEGINS}\n\n{comment}"
    _, mark, analysis = posted.partition(_ANALYSIS_BEGINS)
    return f"{comment}\n\n---\n\n{mark}{analysis}" if mark else comment


def _title(say: Speaker) -> str:
    return f"### {say('Sakura issue analysis')}"


def _footer(say: Speaker) -> str:
    return f"<sub>{say('Anyone with write access can comment `/analyze` to run this again.')}</sub>"


def _term(word: str, say: Speaker) -> str:
    """Translate one of the usual answers. A project may have words of its own, such as P1."""
    usual = {
        "bug": say("bug"),
        "feature": say("feature"),
        "question": say("question"),
        "documentation": say("documentation"),
        "performance": say("performance"),
        "security": say("security"),
        "other": say("other"),
        "critical": say("critical"),
        "high": say("high"),
        "medium": say("medium"),
        "low": say("low"),
    }
    return usual.get(word.lower()) or plain(shorten(word, 60))
