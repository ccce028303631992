"""The prompt that has the summary model turn a conversation's older turns into notes."""

from collections.abc import Sequence

from sakura.model.messages import Turn
from sakura.model.tokens import estimate, head
from sakura.text.prompts import render


def compression_prompt(task: str, notes: str, turns: Sequence[Turn], *, room: int, notes_tokens: int) -> str:
    """Build the prompt within `room` tokens: the summary model's window may be much smaller than the full one."""
    task, notes = head(task, min(room // 8, 600)), head(notes, room // 4)
    parts = []
    for turn in turns:
        parts.append(turn.answer.text)
        for call, result in zip(turn.answer.calls, turn.results, strict=True):
            parts.append(f"> {call.name} {head(call.arguments, 200)}\n{result}")
    history = "\n".join(_shared([part for part in parts if part], room - estimate(task + notes) - 100))
    words = min(notes_tokens // 3, 800)
    return render("sakura.agent", "history.md", task=task, notes=notes, history=history, words=words)


def _shared(parts: list[str], tokens: int) -> list[str]:
    """Cut the parts to fit `tokens` together. Short parts stay whole, and the long ones share what is left."""
    kept = list(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda index: estimate(parts[index]))):
        kept[index] = head(parts[index], tokens // (len(parts) - done) - 1)
        tokens -= estimate(kept[index]) + 1
    return kept
