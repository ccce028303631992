"""A team whose pull requests are reviewed, talked over and closed, and a model that draws lessons from them."""

from sakura.jobs.runner import run_job
from sakura.memory.entries.credit import Outcomes
from tests.fakes.model import call
from tests.scenarios.entries import entries_of

CLOCK = {"billing/clock.py": "def utc_now():\n    return datetime.now(UTC)\n"}
NAIVE = {"billing/invoice.py": "def stamp(invoice):\n    invoice.due = datetime.now()\n"}
AWARE = {"billing/invoice.py": "def stamp(invoice):\n    invoice.due = utc_now()\n"}
USE_UTC = "This is naive, and our workers run outside UTC. Timestamps always come from utc_now()."
CHECK = {"language": "python", "pattern": "datetime.now()", "message": "Use utc_now()", "severity": "major"}

PRINTING = {"scripts/export.py": "print(rows)  # BUG\n"}
PRINT_IS_FINE = "Scripts are run by hand, so they print rather than log."


def save(name, content, **more):
    """With no more than the arguments that every model is sure to pass."""
    return call(
        "save_memory", name=name, description=content, type="feedback", category="conventions", content=content, **more
    )


def calling(*turns):
    """Makes each turn's calls, one turn after the other, and then ends."""

    def respond(asked):
        done = sum(message["role"] == "assistant" for message in asked.messages)
        return turns[done] if done < len(turns) else "Done."

    return respond


async def closed(shop, pull):
    """The memory job for the webhook of a closed pull request."""
    shop.model.calls.clear()
    async with shop.project(app=True) as project:
        return await run_job(project, shop.job(pull, kind="closed"))


async def merge(shop, pull):
    pull.merge()
    return await closed(shop, pull)


async def entries(shop):
    """Those on the default branch, by name."""
    return {entry.name: entry for entry in (await entries_of(shop.repo.files(under=".sakura/"))).entries}


async def outcomes(shop):
    return [outcome.outcome for outcome in await Outcomes(shop.store).all()]


async def corrected(shop, *, by="maintainer", author="maintainer"):
    """An open pull request whose naive timestamp was pointed out and then fixed, and that comment."""
    pull = shop.repo.open_pull(NAIVE, author=author)
    thread = pull.review_comment("billing/invoice.py", 2, USE_UTC, by=by)
    pull.push(AWARE)
    return pull, thread.comments[0]
