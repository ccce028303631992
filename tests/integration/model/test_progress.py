"""What a person at a terminal sees while the model is asked."""

import io
import re
from contextlib import contextmanager
from dataclasses import replace

from sakura.cli.screen import LiveProgress
from sakura.jobs.reviews import review_pull
from tests.fakes.model import error, script
from tests.scenarios.reviewer import submit
from tests.scenarios.shop import cart


class Terminal(io.StringIO):
    def isatty(self):
        return True


async def test_thinking_and_waiting_are_shown_with_their_seconds(shop, monkeypatch):
    class Drawn(LiveProgress):
        @contextmanager
        def during(self, activity):
            with super().during(activity):
                self._line.refresh()
                yield

    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    shop.model.respond, progress = script(error(429, "Slow down"), submit()), Drawn()
    async with shop.project() as project:
        await review_pull(
            replace(project, progress=progress), shop.repo.open_pull(cart(line_5="x")).number, post=False, full=False
        )
    progress.clear()
    assert re.search(
        r"Reviewing.*the model is thinking, \d+ s.*waiting out a rate limit, \d+ s", terminal.getvalue(), re.DOTALL
    )
