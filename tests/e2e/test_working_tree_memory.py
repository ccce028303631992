"""In a working tree, memory and the change lie side by side. Neither may hide the other."""

import pytest

from tests.scenarios.repos import Repo

ENTRY = """---
evidence: [{path: a.py, quote: "return a / b"}]
check: {language: python, pattern: "$A / 0", severity: major}
---
Never divide by zero.
"""


@pytest.mark.parametrize("command", ["review", "check"])
def test_an_uncommitted_entry_judges_the_last_commit_even_if_that_removed_its_evidence(tmp_path, command):
    repo = Repo.create(tmp_path, {"a.py": "def f(a, b):\n    return a / b\n"})
    repo.commit({"a.py": "def f(a, b):\n    return a / 0\n"})
    repo.write({".sakura/entries/zero.md": ENTRY})
    result = repo.sakura(command, "--json", "--fail-on", "major")
    assert (result.code, [found["memory"] for found in result.json["findings"]]) == (1, [["zero"]])
