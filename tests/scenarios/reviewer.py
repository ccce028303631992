"""A scripted reviewer for the fake model: it reports each added line that says `BUG`.

It knows an earlier finding again by its place, and confirms every finding but one whose `BUG` was edited away.
"""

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


def earlier_findings(asked):
    """Those that the prompt recalls, each with its id, path, title, state and line."""
    row = r"^(?P<id>\w{12}) (?P<path>.+?): (?P<title>.*)\n  (?P<state>\w+), \w+, near line (?P<line>\d+)"
    return list(re.finditer(row, asked.prompt, re.MULTILINE))


def verdicts(asked, keep=None, **fields):
    faulty = {(path, str(line)) for path, line, text in added_lines(asked.prompt) if "BUG" in text}

    def holds(shown):
        return "has been edited or moved" not in shown or re.search(r"^(.+):(\d+), ", shown, re.M).groups() in faulty

    parts = enumerate(re.split(r"^## Finding \d+", asked.prompt, flags=re.MULTILINE)[1:], start=1)
    given = [{"finding": n, "keep": holds(shown) if keep is None else keep, "reason": "…"} for n, shown in parts]
    return call("submit_verdicts", verdicts=[verdict | fields for verdict in given])


def bugs(asked, **fields):
    def repeats(line):
        near = (old for old in earlier_findings(asked) if old["state"] == "open" and int(old["line"]) == line)
        return next(({"repeats": old["id"]} for old in near), {})

    shown = "\n".join(message.get("content") or "" for message in asked.messages[1:])
    return submit(*(finding(*line, **repeats(line[1]) | fields) for line in added_lines(shown) if "BUG" in line[2]))


def judgement(asked):
    """Rejects what the last reply calls a false positive."""
    return call("judge_replies", rejects="False positive" in asked.prompt.rpartition(" wrote:")[2])


def summary(asked):
    known = re.findall(r"^- Touches .+", asked.prompt, re.MULTILINE)
    new = [f"- Touches {path}" for path in re.findall(r"^## (.+) \(\w+\)$", asked.prompt, re.MULTILINE)]
    return "\n".join(sorted({*known, *new})) or "Nothing."


def reviewer(**by_task):
    """A `respond` for FakeModel. Each keyword replaces the answer for one task, with a function or a value."""
    answers = {"review": bugs, "verify": verdicts, "summary": summary, "graph": "NONE", "judge": judgement, **by_task}

    def respond(asked):
        answer = answers.get(asked.task, "Noted.")
        return answer(asked) if callable(answer) else answer

    return respond
