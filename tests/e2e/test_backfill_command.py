"""`sakura memory backfill` and `sakura memory stats`, in a checkout of a repository on the fake GitHub."""

import re

import pytest

from tests.scenarios.entries import entry_file
from tests.scenarios.repos import Repo
from tests.scenarios.team import save

RULES = ["Prices are whole cents.", "Queries name their tenant.", "Emails go through the outbox."]


def learn(asked):
    rule = re.search(r"<comment>\n(.+)", asked.prompt)[1]
    return "Done." if asked.results else save(rule.split()[0].lower(), rule)


@pytest.fixture
def backfill(shop, tmp_path):
    shop.answers(learn=learn)
    shop.repo.open_pull({"quiet.py": "x = 0\n"}).merge()
    for number, rule in enumerate(RULES):
        pull = shop.repo.open_pull({f"part_{number}.py": "x = 0\n"})
        pull.review_comment(f"part_{number}.py", 1, rule)
        pull.push({f"part_{number}.py": "x = 1\n"})
        pull.merge()
    checkout = Repo.create(tmp_path / "shop", {"cart.py": ""})

    def run(*options, model=shop.model, name="acme/shop"):
        # A maintainer's own token, to which GitHub says that their comments are "ours".
        variables = shop.github.env | {"GITHUB_TOKEN": shop.github.personal_token("maintainer")}
        return checkout.sakura("memory", "backfill", name, *options, model=model, **variables)

    run.written = lambda: sorted(file.stem for file in checkout.root.glob(".sakura/entries/[a-z]*.md"))
    return run


def test_it_stops_at_the_budget_goes_on_from_there_and_leaves_the_entries_in_the_working_tree(shop, backfill):
    head, shop.model.usage = shop.repo.head, (10_000, 0, 100)

    first = backfill("--budget", "21000", "--json")
    assert (first.code, first.json["left"], backfill.written()) == (3, 2, ["prices"])
    assert first.json["usage"]["input_tokens"] == 20_000
    assert first.stderr.index("Estimate") < first.stderr.index("Added prices")

    second = backfill()
    assert (second.code, backfill.written()) == (0, ["emails", "prices", "queries"])
    assert "Look over the changes" in second.stdout
    assert (len(shop.model.calls), shop.repo.head) == (6, head)


def test_a_dry_run_gives_the_estimate_for_the_last_pull_requests_and_does_no_more(shop, backfill):
    result = backfill("--dry-run", "--last", "2", "--json", name="https://github.com/acme/shop.git").json

    assert (result["pull_requests"], result["left"]) == (2, 2)
    assert result["estimate"]["input_tokens"] > 0
    assert (shop.model.calls, backfill.written()) == ([], [])


@pytest.mark.parametrize(("options", "cause"), [({"name": "shop"}, "OWNER/REPO"), ({"model": None}, "SAKURA_MODEL")])
def test_wrong_usage_names_its_cause(backfill, options, cause):
    result = backfill(**options)

    assert result.code == 2
    assert cause in result.stderr


def test_stats_shows_each_entrys_record(tmp_path):
    record = {"start": 0.9, "dismissed": [3, 5, 8], "ignored": [4]}
    files = entry_file("new", "New.") | entry_file("noisy", "Noisy.", confidence=0.247, track_record=record)
    checkout = Repo.create(tmp_path, files)

    noisy, new = checkout.sakura("memory", "stats", "--json").json["entries"]

    assert (noisy["dismissed"], noisy["quiet"], new["dismissed"], new["quiet"]) == (3, True, 0, False)
    assert re.search(r"noisy +0 +3 +1 +0.9 +0.247 +quiet", checkout.sakura("memory", "stats").stdout)
