"""The local stack, with a probe in each function."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from benchmarks.speed.rig import EVERYTHING_ON, NO_ACCOUNT, Rig
from tests.scenarios.stack import running_stack


class Invocation(NamedTuple):
    function: str
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Like the disk, the most since its process started."""
    disk_megabytes: float
    allowed_seconds: int
    allowed_megabytes: int
    requests: dict[str, int]


@dataclass(frozen=True)
class Deployed:
    stack: Any
    log: Path

    def settle(self) -> list[Invocation]:
        """Wait until nothing is left to do. Returns the invocations since the last time."""
        self.stack.settle()
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return [Invocation(**json.loads(line)) for line in lines]


@contextmanager
def deploy(rig: Rig) -> Iterator[Deployed]:
    with tempfile.NamedTemporaryFile() as log:
        probe = {"PYTHONPATH": str(Path(__file__).with_name("probe")), "PROBE_LOG": log.name}
        with (
            mock.patch.dict(os.environ, NO_ACCOUNT | probe),
            running_stack(rig.github, rig.model, *EVERYTHING_ON) as stack,
        ):
            yield Deployed(stack, Path(log.name))
