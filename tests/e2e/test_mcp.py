"""`sakura mcp`, driven by the official client."""

import subprocess
import sys

from mcp import Client, StdioServerParameters

from tests.scenarios.entries import entry_file
from tests.scenarios.repos import COMMAND, Repo, environment

NOW = {"language": "python", "pattern": "datetime.now()", "message": "Use utc_now()"}


async def test_a_coding_agent_remembers_recalls_searches_and_reviews(tmp_path):
    repo = Repo.create(tmp_path, {"billing/a.py": "a = 1\n"} | entry_file("utc", "Workers run abroad.", check=NOW))
    arguments = [*COMMAND[1:], "mcp", "-C", str(tmp_path)]

    async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=environment())) as client:
        tools = await client.list_tools()
        saved = await client.call_tool("remember", {"content": "Prices are Decimal.", "paths": ["billing/**"]})
        refused = await client.call_tool("remember", {"content": "A fact.", "confidence": 7})
        here = await client.call_tool("recall", {"paths": [str(tmp_path / "billing/new.py")]})
        elsewhere = await client.call_tool("recall", {"paths": ["web"]})
        found = await client.call_tool("search", {"query": "decimal prices"})
        repo.write({"billing/new.py": "due = datetime.now()\n"})
        reviewed = await client.call_tool("review", {"paths": ["billing"]})
        id_ = reviewed.structured_content["findings"][0]["id"]
        fixed = await client.call_tool("fix", {"ids": [id_[:4]]})
        await client.call_tool("dismiss", {"id": id_, "reason": "It is a local time."})
        left = await client.call_tool("findings", {})

    assert {tool.name for tool in tools.tools} == {
        "recall",
        "search",
        "remember",
        "review",
        "findings",
        "fix",
        "dismiss",
    }
    assert "Prices are Decimal." in repo.read(saved.structured_content["file"])
    assert refused.is_error
    assert "from 0 to 1" in refused.content[0].text
    assert "Prices are Decimal." in here.content[0].text
    assert "Prices are Decimal." not in elsewhere.content[0].text
    assert found.structured_content["results"][0]["path"] == saved.structured_content["file"]
    assert reviewed.structured_content["status"] == "checks_only"
    assert [finding["memory"] for finding in reviewed.structured_content["findings"]] == [["utc"]]
    assert [skipped["id"] for skipped in fixed.structured_content["skipped"]] == [id_]
    assert (left.structured_content["findings"], len(left.structured_content["waived"])) == ([], 1)


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    script = f"import sys; sys.modules['mcp'] = None; {COMMAND[-1]}"

    done = subprocess.run([sys.executable, "-c", script, "mcp"], cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (2, "")
    assert "sakura-reviewer[mcp]" in done.stderr
