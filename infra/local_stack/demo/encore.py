"""Plays one more pull request for each POST, and answers with its review, since the fake GitHub has no pages."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from typing import Any

from sakura.errors import SakuraError
from tests.fakes.server import FakeServer, Request, Response


class Encore(FakeServer):  # type: ignore[misc]  # the fakes have no types
    play: Callable[[], Coroutine[None, None, Any]] | None = None
    """Opens the pull request, and returns it once it is reviewed. None until the script has been played."""

    def answer(self, request: Request) -> Response:
        if request.method != "POST":
            return _text(405, "Send a POST to play one more pull request.")
        if self.play is None:
            return _text(409, "The demo is still playing. Try again when it is ready.")
        try:
            pull = asyncio.run(self.play())
        except SakuraError as error:
            return _text(500, str(error))
        parts = [f"{pull.repo.name}#{pull.number}  {pull.title}"]
        parts += [f"── The check: {check.conclusion}\n{check.title}" for check in pull.check_runs]
        parts += [f"── The review\n{review.body}" for review in pull.reviews]
        parts += [f"── A comment on {thread.path}:{thread.line}\n{thread.body}" for thread in pull.threads]
        return _text(200, re.sub(r"(?s)<!--.*?-->\n*", "", "\n\n".join(parts)))


def _text(status: int, text: str) -> Response:
    return Response(status, f"{text}\n".encode(), {"Content-Type": "text/plain; charset=utf-8"})
