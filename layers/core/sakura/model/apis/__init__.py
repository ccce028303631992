"""One module for each API that models speak. Each turns values into JSON and back, and sends nothing."""

from collections.abc import AsyncIterator
from typing import NamedTuple, Protocol

from sakura.model.dialect import Dialect
from sakura.model.messages import ModelAnswer, Request
from sakura.ports import Json
from sakura.settings import Effort, ModelSettings


class Wishes(NamedTuple):
    cap: int
    effort: Effort | None


class Wire(Protocol):
    PATH: str

    def conversation(self, request: Request, dialect: Dialect, wishes: Wishes) -> Json:
        """The part of the body that no server may refuse."""

    def options(self, request: Request, dialect: Dialect, wishes: Wishes) -> Json:
        """The parameters that can be left out, should the server refuse them."""

    async def assemble(self, events: AsyncIterator[Json]) -> Json | None:
        """The reply that the events add up to, or None if they end too soon."""

    def answer(self, reply: Json, prices: ModelSettings) -> ModelAnswer: ...
