"""What a check finds, and the running of checks so that one which fails never hides another."""

import asyncio
from collections.abc import Awaitable, Mapping
from typing import Literal

from sakura.errors import SakuraError
from sakura.records import Record
from sakura.setup.stack import AwsFailed, aws_errors

PATIENCE_SECONDS = 120
_AWS_FIX = "Check your connection and your AWS sign-in, and that it may read the stack's resources."


class Diagnosis(Record):
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str = ""
    """Empty where there is nothing to mend, or `detail` says how."""


type Diagnoses = dict[str, Diagnosis]
"""By the name of the check."""


def ok(detail: str) -> Diagnosis:
    return Diagnosis(status="ok", detail=detail)


def warning(detail: str, fix: str = "") -> Diagnosis:
    return Diagnosis(status="warning", detail=detail, fix=fix)


def failed(detail: str, fix: str = "") -> Diagnosis:
    return Diagnosis(status="failed", detail=detail, fix=fix)


def skipped(why: str) -> Diagnosis:
    return Diagnosis(status="skipped", detail=why)


async def examine(checks: Mapping[str, Awaitable[Diagnosis]]) -> Diagnoses:
    return dict(zip(checks, await asyncio.gather(*map(_contained, checks.values())), strict=True))


async def _contained(check: Awaitable[Diagnosis]) -> Diagnosis:
    try:
        with aws_errors():
            return await asyncio.wait_for(check, PATIENCE_SECONDS)
    except TimeoutError:
        return failed(f"There was no answer in {PATIENCE_SECONDS} seconds.", "Check your connection, and try again.")
    except SakuraError as error:
        return failed(str(error), _AWS_FIX if isinstance(error, AwsFailed) else "")
    except Exception as error:  # noqa: BLE001 - shown as a failure, by its kind alone: its text may quote a secret
        return failed(f"The check itself broke, with {type(error).__name__}.", "Please report this.")


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
