"""Decides when a model has been asked again often enough, or is going round in circles."""

import json
from collections import Counter
from collections.abc import Iterable

from sakura.errors import ModelFailed
from sakura.model.messages import Call

_CUT_OFF_TRIES = 2
_UNUSABLE_TRIES = 3
_FINISH_TRIES = 3
_REPEATED_TURNS = 5


class Patience:
    """Counts a conversation's useless turns by kind, and raises ModelFailed at one too many."""

    def __init__(self) -> None:
        self._since_progress: Counter[str] = Counter()
        self._refusals: list[str] = []
        self._called: set[str] = set()

    def cut_off(self) -> None:
        self._count("cut off", _CUT_OFF_TRIES, "the model's answer was cut off twice; raise max_output_tokens")

    def unusable(self, what: str) -> None:
        self._count("unusable", _UNUSABLE_TRIES, f"the model {what}, even when asked again")

    def wrote_call(self) -> None:
        failure = (
            "the model wrote its tool call as text, even when asked again; switch on its server's tool-call parser "
            "(--tool-call-parser in vLLM, --jinja in llama.cpp), or use another model"
        )
        self._count("unusable", _UNUSABLE_TRIES, failure)

    def refused(self, name: str, reason: str) -> None:
        """Count a refused closing call. The same mistake twice is final: the model will not do better next time."""
        if reason in self._refusals or len(self._refusals) + 1 == _FINISH_TRIES:
            raise ModelFailed(f"the model's {name} was not usable, even when asked again: {reason}")
        self._refusals.append(reason)

    def is_new(self, calls: Iterable[Call]) -> bool:
        """Whether any call is made for the first time. So a cycle of any length is caught as it comes round."""
        made = {f"{call.name} {json.dumps(call.values, sort_keys=True)}" for call in calls}
        if made <= self._called:
            self._count("repeated", _REPEATED_TURNS, "the model kept repeating the same tool calls, and was stopped")
            return False
        self._called |= made
        self._since_progress.clear()
        return True

    def _count(self, kind: str, most: int, failure: str) -> None:
        self._since_progress[kind] += 1
        if self._since_progress[kind] >= most:
            raise ModelFailed(failure)
