"""Tells the workflow what came of an event: the step's summary, and its outputs."""

import os
from pathlib import Path

from sakura.text.lines import shorten

SUMMARY_CHARS = 250_000
"""GitHub refuses a summary over 1 MiB, and a character takes up to four bytes."""


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", shorten(markdown, SUMMARY_CHARS) + "\n")


def write_outputs(**outputs: object) -> None:
    """The values must be our own words and numbers: a line break in one would forge another output."""
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def keep_receipt(receipt: str) -> str:
    """Save the receipt's JSON for the workflow's later steps, and return its path. Empty outside a workflow."""
    if not (folder := os.environ.get("RUNNER_TEMP")):
        return ""
    path = Path(folder, "sakura-receipt.json")
    path.write_text(receipt, "utf-8")
    return str(path)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
