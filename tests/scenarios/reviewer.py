"""A scripted reviewer for the fake model: it reports each added line that says `BUG`, and confirms every finding."""

import re

from tests.fakes.model import call


def added_lines(text):
    """(path, number, text) of each added line in the diffs that the model was shown."""
    path = None
    for row in text.split("\n"):
        if title := re.fullmatch(r"## (.+) \((?:added|modified|deleted|renamed from .+)\)", row):
            path = title[1]
        elif path and (line := re.fullmatch(r"(\d+)\+(.*)", row)):
            yield path, int(line[1]), line[2]


def finding(path, line, quote, **fields):
    told = {"severity": "major", "title": f"Wrong: {quote.strip()}", "body": "It fails on an empty cart."}
    return {"path": path, "line": line, "quote": quote, **told, **fields}


def submit(*findings):
    return call("submit_review", summary="Changes the cart.", findings=findings)


def verdicts(asked, keep=True, **fields):
    numbers = re.findall(r"^## Finding (\d+)", asked.prompt, re.MULTILINE)
    return call(
        "submit_verdicts", verdicts=[{"finding": int(n), "keep": keep, "reason": "…", **fields} for n in numbers]
    )


def bugs(asked, **fields):
    shown = "\n".join(message.get("content") or "" for message in asked.messages[1:])
    return submit(*(finding(*line, **fields) for line in added_lines(shown) if "BUG" in line[2]))


def summary(asked):
    known = re.findall(r"^- Touches .+", asked.prompt, re.MULTILINE)
    new = [f"- Touches {path}" for path in re.findall(r"^## (.+) \(\w+\)$", asked.prompt, re.MULTILINE)]
    return "\n".join(sorted({*known, *new})) or "Nothing."


def reviewer(**by_task):
    """A `respond` for FakeModel. Each keyword replaces the answer for one task, with a function or a value."""
    answers = {"review": bugs, "verify": verdicts, "summary": summary, "graph": "NONE", **by_task}

    def respond(asked):
        answer = answers.get(asked.task, "Noted.")
        return answer(asked) if callable(answer) else answer

    return respond
