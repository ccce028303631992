"""Reviews through a server that we did not write: LiteLLM's proxy, on loopback, in front of a scripted model.

uv run python -m benchmarks.litellm_proxy
"""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from tests.fakes.model import FakeModel, call
from tests.scenarios.repos import Repo
from tests.scenarios.reviewer import bugs, verdicts

RELEASE = "litellm[proxy]==1.108.22"
KEY = "sk-for-this-run-only"
FETCH_NOTHING = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
BEHIND = {
    "gpt-5-mini": "hosted_vllm/scripted",
    "gpt-6.2-sol": "openai/gpt-6.2-sol",
    "claude-sonnet-5-5": "anthropic/claude-sonnet-5-5",
}
"""By the name that Sakura asks for, the model that LiteLLM calls, which tells it the API to translate to."""


def respond(asked: Any) -> object:
    """Open two files at once, then answer. LiteLLM does not pass the task's header on."""
    if not asked.results:
        return ["Looking.", call("read_file", path="cart.py"), call("read_file", path="till.py")]
    return verdicts(asked) if "## Finding 1" in asked.prompt else bugs(asked)


@contextmanager
def proxy(model: Any, folder: Path) -> Iterator[str]:
    """Run LiteLLM from an environment of its own, and give its address."""
    routes = [
        {
            "model_name": name,
            "litellm_params": {
                "model": real,
                "api_key": "none",
                "api_base": model.root if "claude" in real else model.url,
            },
        }
        for name, real in BEHIND.items()
    ]
    (config := folder / "config.yaml").write_text(
        json.dumps({"model_list": routes, "general_settings": {"master_key": KEY}})
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--config", str(config), "--host", "127.0.0.1", "--port", str(port), "--telemetry", "False"]
    command = ["uvx", "--quiet", "--python", sys.executable, "--from", RELEASE, "litellm", *flags]
    variables = os.environ | {f"LITELLM_LOCAL_{name}": "True" for name in FETCH_NOTHING}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log) as process,
    ):
        try:
            while not is_up(url := f"http://127.0.0.1:{port}"):
                if process.poll() is not None:
                    sys.exit((folder / "log").read_text())
                time.sleep(1)
            yield url
        finally:
            process.terminate()


def is_up(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health/liveliness").is_success
    return False


def review(repo: Repo, model: Any, url: str, name: str, api: str) -> bool:
    """Print a row of the table, and return whether the review was right, in a stream, with tool calls."""
    model.calls.clear()
    variables = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "SAKURA_MODEL": name}
    with TemporaryDirectory() as home:
        receipt = repo.sakura(
            "review", "--json", "--set", f"models.{name}.api={api}", SAKURA_HOME=home, **variables
        ).json
    streamed = sum(bool(asked.body.get("stream")) for asked in model.calls)
    behind = ", ".join(sorted({asked.api for asked in model.calls}))
    cells = [name, api, behind, receipt["status"], len(receipt["findings"]), f"{streamed} of {len(model.calls)}"]
    print("|", " | ".join(map(str, cells)), "|", *{file["reason"] or "" for file in receipt["files"]}, flush=True)
    return (receipt["status"], len(receipt["findings"]), streamed) == ("complete", 1, 4)


def main() -> int:
    with TemporaryDirectory() as folder, FakeModel(respond) as model, proxy(model, Path(folder)) as url:
        repo = Repo.create(Path(folder, "shop"), {"cart.py": "total = 0\n", "till.py": "import cart\n"})
        repo.write({"cart.py": "total = BUG\n"})
        print("| model | Sakura speaks | LiteLLM speaks | status | findings | streamed |\n" + "| --- " * 6 + "|")
        results = [review(repo, model, url, name, api) for name in BEHIND for api in ("chat", "responses", "anthropic")]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
