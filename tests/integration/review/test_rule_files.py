"""The rules that a team wrote for its coding agents reach the review of the files that they cover, and no other."""

import pytest

from sakura.memory.guides import guide_warnings, nearest_guides, project_knowledge
from sakura.ports.snapshots import HeldSnapshot
from sakura.settings import Settings

RULE = "Amounts are whole cents, and never floats."
FORMATS = {
    "agents": {"billing/AGENTS.md": RULE, "billing/tax/AGENTS.md": "A nearer one."},
    "override": {"billing/AGENTS.override.md": RULE},
    "claude": {"billing/CLAUDE.md": RULE},
    "claude in its folder": {"billing/.claude/CLAUDE.md": RULE},
    "gemini": {"billing/GEMINI.md": RULE},
    "import": {"billing/CLAUDE.md": "See @../docs/a.md.", "docs/a.md": "- @金额.md", "docs/金额.md": RULE},
    "claude rule": {".claude/rules/money/cents.md": f"---\npaths:\n  - billing/**/*.{{py,ts}}\n---\n{RULE}"},
    "cursor": {".cursor/rules/cents.mdc": f"---\ndescription: Money: cents\nglobs: **/*.sql, billing/**\n---\n{RULE}"},
    "nested cursor": {"billing/.cursor/rules/cents.mdc": f"\ufeff---\r\nglobs:\r\nalwaysApply: true\r\n---\r\n{RULE}"},
    "copilot": {".github/instructions/a/b.instructions.md": f'---\napplyTo: "**/*.{{a,b}},billing/**"\n---\n{RULE}'},
    "review": {"billing/Review.md": RULE},
    "bugbot": {"billing/.cursor/BUGBOT.md": RULE},
}


async def given(files, *paths):
    snapshot = HeldSnapshot(files)
    return await project_knowledge(snapshot, Settings()) + await nearest_guides(snapshot, Settings(), paths)


@pytest.mark.parametrize("files", FORMATS.values(), ids=FORMATS)
async def test_each_format_reaches_the_review_of_a_file_that_it_covers_and_not_anothers(shop, files):
    shop.repo.commit(files)
    counts = []
    for path in ("billing/tax/vat.py", "shipping/rates.py"):
        receipt = await shop.review(shop.repo.open_pull({path: "rate = 1\n"}), post=False)
        counts.append(shop.asked("review")[0].prompt.count(RULE))
        assert receipt.warnings == ()
    assert counts == [1, 0]


async def test_a_pull_request_cannot_bring_its_own_rules(shop):
    await shop.review(shop.repo.open_pull({"REVIEW.md": RULE, "a.py": "x = 1\n"}), post=False)
    assert "## Project knowledge" not in shop.asked("review")[0].prompt


@pytest.mark.parametrize(
    ("files", "times"),
    [
        ({".claude/rules/a.md": RULE}, 1),
        ({".cursor/rules/a.mdc": f"---\nalwaysApply: true\nglobs: none/**\n---\n{RULE}"}, 1),
        ({".cursor/rules/a.mdc": f"---\nalwaysApply: false\n---\n{RULE}"}, 0),
        ({".github/instructions/a.instructions.md": f"---\napplyTo: '**'\n---\n{RULE}"}, 1),
        ({".github/instructions/a.instructions.md": f"---\napplyTo: '**'\nexcludeAgent: code-review\n---\n{RULE}"}, 0),
        ({"CLAUDE.md": "`@a.md`, me@a.md\n\n```\n@a.md\n```", "a.md": RULE}, 0),
        ({"CLAUDE.md": "@.env @.sakura/entries/quiet.md", ".env": RULE, ".sakura/entries/quiet.md": RULE}, 0),
        ({"CLAUDE.md": "@1", "1": "@2 @CLAUDE.md", "2": "@3", "3": "@4", "4": RULE}, 1),
        ({"CLAUDE.md": "@1", "1": "@2", "2": "@3", "3": "@4", "4": "@5", "5": RULE}, 0),
        ({"AGENTS.md": f"- {RULE}", "CLAUDE.md": f"@AGENTS.md\n\n1. {RULE}", "a/REVIEW.md": f"Mine.\n{RULE}"}, 1),
        ({"a/AGENTS.md": RULE, "b/AGENTS.md": RULE}, 2),
    ],
)
async def test_a_rule_is_given_once_for_each_place_where_its_own_format_says_that_it_holds(files, times):
    assert (await given(files, "a/x.py", "b/x.py")).count(RULE) == times


async def test_a_rule_that_an_agent_picks_by_its_description_is_only_pointed_at():
    text = await given({".cursor/rules/a.mdc": f"---\ndescription: Handling money\n---\n{RULE}"}, "x.py")
    assert ".cursor/rules/a.mdc" in text and "Handling money" in text and RULE not in text


async def test_what_is_broken_or_does_not_fit_is_said():
    files = {".claude/rules/a.md": "---\npaths: [a\n---\nText", "a/AGENTS.md": "A long rule.\n" * 9000}
    broken, cut = await guide_warnings(HeldSnapshot(files), Settings(), [["a/x.py"]])
    assert ".claude/rules/a.md was left out: line 2" in broken and cut.endswith("whole: a/AGENTS.md.")
