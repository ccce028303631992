"""The text of `/help`, and the hints for a command that was misspelt or given in the wrong place."""

from sakura.review.render import paragraphs
from sakura.text.translation import Speaker

ON_PULLS = ("review", "full-review", "pause", "resume", "dismiss", "dismiss-id")
ON_ISSUES = ("analyze",)


def is_in_place(command: str, *, on_issue: bool) -> bool:
    return command not in (ON_PULLS if on_issue else ON_ISSUES)


def help_text(say: Speaker, *, on_issue: bool) -> str:
    rows = [f"| {row} | {does} |" for name, (row, does) in _usage(say).items() if is_in_place(name, on_issue=on_issue)]
    return paragraphs(
        "\n".join([f"| {say('Command')} | {say('What it does')} |", "| --- | --- |", *rows]),
        say("A command starts a line. Only people with write access are answered."),
    )


def hint(command: str, say: Speaker, *, on_issue: bool) -> str:
    """Say that nothing was done, and how the command is used."""
    written, does = _usage(say)[command]
    if is_in_place(command, on_issue=on_issue):
        told = say("Nothing was done. Did you mean {command}? {does}", command=written, does=does)
    elif on_issue:
        told = say("Nothing was done: {command} works on a pull request.", command=f"`/{command}`")
    else:
        told = say("Nothing was done: {command} works on an issue.", command=f"`/{command}`")
    return paragraphs(told, say("`/help` lists the commands."))


def _usage(say: Speaker) -> dict[str, tuple[str, str]]:
    return {
        "review": ("`/review`", say("Reviews what changed since the last review.")),
        "full-review": ("`/full-review`", say("Reads the whole change again.")),
        "analyze": ("`/analyze`", say("Analyses this issue again.")),
        "ask": ("`/ask QUESTION`", say("Answers a question. A mention of the bot does the same.")),
        "dismiss": ("`/dismiss [REASON]`", say("As a reply to a finding: closes it, so that it no longer counts.")),
        "dismiss-id": ("`/dismiss ID [REASON]`", say("The same, for a finding in a review's body.")),
        "pause": ("`/pause`", say("Stops automatic reviews of this pull request.")),
        "resume": ("`/resume`", say("Starts them again, and reviews what was pushed meanwhile.")),
        "remember": ("`/remember [--path GLOB] TEXT`", say("Keeps a rule for later reviews.")),
        "forget": ("`/forget NAME`", say("Removes an entry from memory.")),
        "help": ("`/help`", say("Lists the commands.")),
    }
