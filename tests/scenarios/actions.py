"""GitHub Actions for the shop: each event is handed to `sakura event` on a runner that has never seen another."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sakura.hosts.actions.events import read_event
from sakura.hosts.actions.work import handle
from sakura.ports.progress import silent
from tests.fakes.github.access import Caller
from tests.scenarios.repos import environment, sakura

WORKFLOW_PERMISSIONS = dict.fromkeys(("checks", "contents", "issues", "pull_requests"), "write") | {"metadata": "read"}


@dataclass
class Actions:
    shop: object
    folder: Path

    def __post_init__(self):
        self.token = self.shop.github.issue_token(Caller("github-actions[bot]", WORKFLOW_PERMISSIONS))

    def variables(self, webhook=None, *, name=None):
        """What a new runner has for this webhook, or for the schedule."""
        temp = Path(tempfile.mkdtemp(dir=self.folder))
        payload = dict(webhook.payload) if webhook else {"schedule": "17 4 * * 1"}
        payload.pop("installation", None)
        (temp / "event.json").write_text(json.dumps(payload))
        return {
            "GITHUB_API_URL": self.shop.github.url,
            "GITHUB_TOKEN": self.token,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_NAME": name or (webhook.event if webhook else "schedule"),
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary.md"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "RUNNER_TEMP": str(temp),
            "SAKURA_HOME": str(temp / "home"),
        }

    def command(self, webhook=None, *arguments, name=None, **variables):
        """In a new process. `self.last` then holds its variables."""
        self.shop.model.calls.clear()
        self.last = self.variables(webhook, name=name) | variables
        return sakura("event", *arguments, cwd=self.folder, model=self.shop.model, **self.last)

    async def run(self, webhook=None, *sets, name=None):
        """The same in this process, which is quicker. Needs `enter`."""
        variables = self.variables(webhook, name=name)
        jobs, _ = read_event(variables["GITHUB_EVENT_NAME"], Path(variables["GITHUB_EVENT_PATH"]), "acme/shop")
        return await handle(jobs, sets, silent)

    def enter(self, monkeypatch):
        for name, value in environment(self.shop.model, **self.variables()).items():
            monkeypatch.setenv(name, value)
        return self

    def written(self, variable):
        return Path(self.last[variable]).read_text()
