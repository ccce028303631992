"""A checkout's last review, which `findings`, `fix`, `dismiss` and `ask` go by."""

from collections.abc import Sequence

from pydantic import Field

from sakura.errors import InputError
from sakura.records import Stored
from sakura.records.review import Finding, Receipt
from sakura.records.scope import Scope
from sakura.review.checkout.dismissals import load_dismissals
from sakura.review.threads.history import Standing
from sakura.storage.runs import KEEP_SECONDS
from sakura.storage.store import Store
from sakura.text.lines import shorten

_KEY = "checkout/last"


class LastReview(Stored):
    receipt: Receipt
    scope: Scope = Scope()
    branch: str = ""
    standings: dict[str, Standing] = Field(default_factory=dict)

    @property
    def findings(self) -> Sequence[Finding]:
        """The open findings, then the dismissed and the fixed ones."""
        receipt = self.receipt
        return [*receipt.findings, *(waived.finding for waived in receipt.waived), *receipt.fixed]

    def finding(self, typed: str) -> Finding:
        """Return the finding whose id starts with what was typed."""
        prefix, typed = typed.strip().lower(), shorten(typed, 40)
        matches = {finding.id: finding for finding in self.findings if prefix and finding.id.startswith(prefix)}
        if not matches:
            raise InputError(f"the last review has no finding {typed!r}; `sakura findings` shows the ids")
        if len(matches) > 1:
            raise InputError(
                f"{typed!r} fits several findings ({shorten(', '.join(matches), 200)}); type more of the id"
            )
        return matches.popitem()[1]


async def keep_last(store: Store, last: LastReview) -> None:
    await store.put(_KEY, last, keep_seconds=KEEP_SECONDS)


async def find_last(store: Store) -> LastReview | None:
    """Return the last review, with what has been dismissed since."""
    if (last := await store.get(_KEY, LastReview)) is None:
        return None
    return last.model_copy(update={"receipt": (await load_dismissals(store)).applied_to(last.receipt)})


async def need_last(store: Store) -> LastReview:
    if last := await find_last(store):
        return last
    raise InputError("this checkout has not been reviewed yet; run `sakura review` first")
