import json
import signal

import httpx

from tests.scenarios.stack import started


def test_the_demo_gives_every_page_of_the_console_something_to_show():
    with started("--demo") as demo:
        demo.until(lambda: "The demo is ready" in demo.told.read_text() or demo.process.poll() is not None)
        assert demo.process.poll() is None, demo.told.read_text()
        headers = {"Authorization": demo.admin_token}
        with httpx.Client(base_url=f"{demo.admin_url}/api/", headers=headers, timeout=120) as console:
            statistics, runs, audit = (console.get(page).json() for page in ("statistics", "runs", "audit"))
            memory = console.get("repositories/scripted--demo/shop/memory").json()
            change = {"revision": console.get("settings").json()["revision"], "changes": {"min_severity": "major"}}
            console.put("settings", json=change).raise_for_status()
        encore = httpx.post(demo.play_url, timeout=300).text
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.stdout.read() == ""

    total = statistics["total"]
    assert total["incomplete"] == 1 and total["cost"] > 0
    assert total["outcomes"].keys() == {"open", "fixed", "dismissed", "ignored"}
    assert len(statistics["by_repository"]) == 2
    assert sum(day["reviews"] > 0 for day in statistics["by_day"].values()) > 3
    assert "[scripted] Add refunds" in json.dumps(runs)
    assert {"SAKURA.md", "entries/orders-stay-few.md"} <= {file["path"] for file in memory["files"]}
    assert audit["records"]
    assert "An unknown code raises IndexError" in encore and "Cents are shown as dollars" not in encore
