from sakura.learning.onboard import Guide, find_guides, stated_rules
from sakura.memory.recall import stale_entries
from sakura.ports.snapshots import HeldSnapshot

GUIDE = """\
# Contributing
Thanks for helping!

## Installation
You must have Python.

## Style
These must hold:
- Lines are 100 wide.
- Name migrations
  by date.

```
# never run this
```

## Money
> Prices are exact, so
> never use float.

金额必须使用 Decimal。
"""


async def test_rules_are_copied_word_for_word_with_evidence_that_holds():
    rules = list(stated_rules(Guide("CONTRIBUTING.md", GUIDE)))

    assert [rule.content for rule in rules] == [
        "Lines are 100 wide.",
        "Name migrations by date.",
        "Prices are exact, so never use float.",
        "金额必须使用 Decimal。",
    ]
    assert await stale_entries(rules, HeldSnapshot({"CONTRIBUTING.md": GUIDE})) == []


async def test_a_guide_in_a_folder_speaks_for_that_folder_and_a_copy_is_read_once():
    files = {"AGENTS.md": "A", "CLAUDE.md": "A\n", ".github/contributing.md": "B", "web/AGENTS.md": "C", "x.md": "D"}

    guides = await find_guides(HeldSnapshot(files))

    assert {guide.path: guide.paths for guide in guides} == {
        "AGENTS.md": (),
        ".github/contributing.md": (),
        "web/AGENTS.md": ("web/**",),
    }
