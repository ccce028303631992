"""A team's first days with a release: what it stored is recorded, and put back for today's code to carry on from.

To record a release, run this with that release's Python, from the root of this repository:

    ../release/.venv/bin/python -m tests.released.story > tests/released/stored.json
"""

import hashlib
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tests.fakes.github import FakeGitHub
from tests.fakes.github.common import new_id
from tests.fakes.github.talk import CheckRun
from tests.fakes.model import FakeModel
from tests.released.usage import FILES, PRINT_IS_FINE, learning, run
from tests.scenarios.repos import Repo
from tests.scenarios.reviewer import reviewer

START = FILES | {".sakura/config.yml": "max_inline_comments: 1\nenable_pr_summary: true\n"}
MERGED = {"export.py": "print(rows)  # BUG\n"}
OPEN = {"cart.py": "total = 1 / 0  # BUG\n", "till.py": "import cart\nreceipt = open(name)  # BUG\n"}
FACTS = {"utc": "Timestamps come from utc_now().", "cents": "金额一律用分。"}


@dataclass
class Team:
    """A repository on GitHub, a checkout of it, and a SAKURA_HOME."""

    folder: Path
    github: FakeGitHub
    model: FakeModel

    def __post_init__(self):
        self.repo = self.github.repo("acme/shop", START)
        self.checkout, self.home = Repo.create(self.folder / "shop", START), self.folder / "home"

    @property
    def checkout_id(self):
        """What the state of a checkout is filed under. It follows from the path, which differs in each run."""
        return "shop-" + hashlib.sha256(bytes(self.checkout.root.resolve())).hexdigest()[:8]

    def sakura(self, *arguments):
        variables = {"SAKURA_HOME": str(self.home), **self.github.env}
        return run(*arguments, "-C", self.checkout.root, model=self.model, **variables)

    def memory(self):
        return _texts(self.checkout.root, ".sakura/**/*")


def record(team):
    merged = team.repo.open_pull(MERGED)
    team.sakura("review", "--pr", merged.reference, "--post")
    merged.threads[0].reply(PRINT_IS_FINE)
    merged.merge()
    team.sakura("memory", "init")
    team.sakura("memory", "backfill", "acme/shop")
    for name, fact in FACTS.items():
        team.sakura("memory", "add", fact, "--name", name)
    team.repo.commit(team.memory())
    pull = team.repo.open_pull(OPEN, body="Start the till.")
    receipt = team.sakura("review", "--pr", pull.reference, "--post", "--learn")
    with closing(sqlite3.connect(team.home / "state.sqlite")) as state:
        state.execute("UPDATE items SET expires = round(expires - ?)", [time.time()])
        rows = list(state.iterdump())
    return {
        "merged": _posted(merged),
        "open": _posted(pull),
        "findings": [finding["id"] for finding in receipt["findings"]],
        "memory": team.memory(),
        "learned": dict(sorted(team.repo.files(under=".sakura/").items() - team.memory().items())),
        "entries": team.sakura("memory", "list")["entries"],
        "state": [row.replace(team.checkout_id, "CHECKOUT") for row in rows],
    }


def restore(team, stored):
    """Take the steps of `record`, with what was stored in place of each command. Returns the open pull request."""
    merged = team.repo.open_pull(MERGED)
    _post(team, merged, stored["merged"])
    merged.merge()
    team.checkout.write(stored["memory"])
    team.repo.commit(stored["memory"])
    pull = team.repo.open_pull(OPEN)
    _post(team, pull, stored["open"])
    team.repo.commit(stored["learned"])
    team.home.mkdir()
    with closing(sqlite3.connect(team.home / "state.sqlite", autocommit=True)) as state:
        state.executescript("\n".join(stored["state"]).replace("CHECKOUT", team.checkout_id))
        state.execute("UPDATE items SET expires = expires + ?", [time.time()])
    return pull


def _texts(folder, pattern):
    files = sorted(file for file in folder.glob(pattern) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in files}


def _posted(pull):
    [review], [thread], [check] = pull.reviews, pull.threads, pull.check_runs
    return {
        "head": pull.head,
        "description": pull.body,
        "review": review.body,
        "anchor": {"path": thread.path, "line": thread.line},
        "comments": [{"id": it.id, "author": it.author, "body": it.body} for it in thread.comments],
        "check": {name: getattr(check, name) for name in ("name", "external_id", "conclusion", "title", "summary")},
    }


def _post(team, pull, posted):
    assert pull.head == posted["head"], "the fake must give commits the ids that the markers name"
    opening, *replies = posted["comments"]
    while new_id() < posted["comments"][-1]["id"]:  # so that no new id is one of the stored
        pass
    pull.body = posted["description"]
    inline = posted["anchor"] | {"body": opening["body"]}
    [thread] = pull.review(posted["review"], [inline], by=opening["author"]).threads
    thread.comments[0].id = opening["id"]
    for reply in replies:
        thread.reply(reply["body"], by=reply["author"]).id = reply["id"]
    team.repo.check_runs.append(CheckRun(team.repo, head=pull.head, status="completed", **posted["check"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, FakeGitHub() as github, FakeModel(reviewer(learn=learning)) as model:
        print(json.dumps(record(Team(Path(folder), github, model)), indent=1, ensure_ascii=False))
