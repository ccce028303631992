"""Finds the wait that a provider names, wherever it names it."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_UNITS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_AMOUNT = rf"({_NUMBER}) ?(ms|milli|s|m|h)[a-z]*"
_IN_BODY = re.compile(rf'(?:"retryDelay": ?"|(?:try again|retry) (?:in|after) )((?:{_AMOUNT} ?)+)', re.IGNORECASE)


def named_wait(headers: Mapping[str, str], body: str = "") -> float:
    """The seconds to wait, or 0 if none are named."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(_NUMBER, value := headers.get(name, "")):
            return float(value) / per_second
    if date := parsedate_tz(headers.get("retry-after", "")):
        return max(mktime_tz(date) - time.time(), 0)
    if found := _IN_BODY.search(body):
        return _seconds(found[1])
    if found := re.search(rf'"retry_?after(?:_seconds)?": ?"?({_NUMBER})', body, re.IGNORECASE):
        return float(found[1])
    spent = [limit for limit in ("requests", "tokens") if headers.get(f"x-ratelimit-remaining-{limit}") == "0"]
    return max((_seconds(headers.get(f"x-ratelimit-reset-{limit}", "")) for limit in spent), default=0)


def _seconds(duration: str) -> float:
    """Read `1m30s`, `250ms` or `20 seconds`."""
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_AMOUNT, duration.lower()))
