"""The branch `sakura/memory` and its one pull request, where memory waits for people to merge it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from sakura.errors import Conflict, NotFound, Refused
from sakura.github.nodes import actor, nodes
from sakura.github.remote import Remote
from sakura.github.waiting import both, together
from sakura.ports import Json
from sakura.ports.files import MEMORY_BRANCH

TITLE = "chore(sakura): update memory"
BODY = """\
What Sakura has learned since this pull request was opened. It changes `.sakura/` and nothing else.

- **Merge** it, and later reviews will use it. You can edit the files on this branch first.
- **Approve** it, and Sakura pushes nothing more to it until it is merged.
- **Close** it to throw it away. Sakura starts again from the default branch.
"""
STANDING = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      isInMergeQueue reviewDecision reviews(last: 100) { nodes { state author { __typename login } } }
    }
  }
}"""


@dataclass(frozen=True)
class Proposal:
    tip: str | None = None
    """None: there is no branch."""
    settled: bool = False
    """The branch is left over from a pull request that was merged or closed."""
    url: str = ""
    """Empty: no pull request is open."""
    frozen: bool = False

    @property
    def waiting(self) -> str | None:
        """The tip, if the branch holds work that nobody has decided on."""
        return None if self.settled else self.tip


@dataclass(frozen=True)
class Proposals:
    remote: Remote
    can_write: Callable[[str], Awaitable[bool]]

    async def current(self) -> Proposal:
        if (tip := await self._tip()) is None:
            return Proposal()
        opened, closed = await both(self._pulls("open"), self._pulls("closed"))
        if opened:
            return Proposal(tip, url=opened[0]["html_url"], frozen=await self._is_frozen(opened[0]["number"]))
        # A branch with any other tip was pushed to since, by a run that has yet to open its pull request.
        return Proposal(tip, settled=any(pull["head"]["sha"] == tip for pull in closed))

    async def start(self, proposal: Proposal, commit: str) -> None:
        """Make the branch anew at `commit`. Raises Conflict if another run was quicker."""
        client = self.remote.client
        if proposal.tip:
            if await self._tip() != proposal.tip:
                raise Conflict(f"{MEMORY_BRANCH} has moved")
            with suppress(NotFound, Refused):  # it is gone already; if it is not, making it fails below
                await client.write("DELETE", self.remote.path(f"git/refs/heads/{MEMORY_BRANCH}"))
        try:
            await client.write(
                "POST", self.remote.path("git/refs"), {"ref": f"refs/heads/{MEMORY_BRANCH}", "sha": commit}
            )
        except Refused:
            if (tip := await self._tip()) is None:
                raise
            if tip != commit:
                raise Conflict(f"{MEMORY_BRANCH} has moved") from None

    async def open(self, base: str) -> None:
        """Open the pull request. Safe to repeat, since GitHub refuses a second one between the same branches."""
        pull = {"title": TITLE, "body": BODY, "head": MEMORY_BRANCH, "base": base}
        try:
            await self.remote.client.write("POST", self.remote.path("pulls"), pull)
        except Refused as refusal:
            if "No commits between" not in str(refusal) and not await self._pulls("open"):
                raise

    async def _tip(self) -> str | None:
        try:
            ref = await self.remote.client.get(self.remote.path(f"git/ref/heads/{MEMORY_BRANCH}"))
        except NotFound:
            return None
        return str(ref["object"]["sha"])

    async def _pulls(self, state: str) -> list[Json]:
        """The branch's pull requests. Naming the owner keeps out a fork's branch of the same name."""
        head = f"{self.remote.owner}:{MEMORY_BRANCH}"
        pulls = await self.remote.client.get(self.remote.path("pulls"), head=head, state=state)
        return [pull for pull in pulls if pull["head"]["ref"] == MEMORY_BRANCH]

    async def _is_frozen(self, number: int) -> bool:
        pull = (await self.remote.query(f"pull request #{number}", STANDING, number=number))["pullRequest"]
        if pull.get("isInMergeQueue") or pull.get("reviewDecision") == "APPROVED":
            return True
        # There is no decision where no review is required. Anyone may approve in public, so ask who did.
        verdicts = {
            actor(review.get("author")).login: review["state"]
            for review in nodes(pull.get("reviews"))
            if review["state"] in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
        }
        return any(await together(self.can_write(login) for login, state in verdicts.items() if state == "APPROVED"))
