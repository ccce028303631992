"""Which model has a role, and how much it can read and write."""

from typing import NamedTuple

from sakura.model.catalogue import chosen, profile
from sakura.model.messages import Role
from sakura.settings import Settings

_UNKNOWN_WINDOW = 128_000
_ROOM_TO_THINK = 32_768


class Limits(NamedTuple):
    window: int
    max_output: int

    @property
    def max_input(self) -> int:
        return self.window - self.max_output


def model_for(settings: Settings, role: Role) -> str | None:
    return settings.model if role == "main" else settings.summary_model or settings.model


def limits(settings: Settings, role: Role) -> Limits:
    """An answer may take a third of the window, a quarter of a small one, or half if someone asked for that much."""
    model = model_for(settings, role) or ""
    known = profile(settings, model)
    window = known.context_window_tokens or _UNKNOWN_WINDOW
    share = 3 if window >= _UNKNOWN_WINDOW else 4
    most = window // (2 if chosen(settings, model).max_output_tokens else share)
    return Limits(window, min(known.max_output_tokens or _ROOM_TO_THINK, most))
