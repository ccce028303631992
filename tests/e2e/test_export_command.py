"""`sakura memory export`."""

import codecs

import pytest
import yaml
from click.testing import CliRunner

from sakura.cli.main import main
from sakura.memory.exported import FORMATS, START
from tests.scenarios.repos import Repo

CENTS = "Amounts are whole cents."
HEADER = "---\ndescription: 'A: \"b\"'\npaths: [billing/, '*.sql', '!old.sql']\n---\n"
ENTRIES = {
    ".sakura/entries/cents.md": HEADER + CENTS,
    ".sakura/entries/时区.md": "时间一律带时区。\n<!-- sakura:export-end -->\n```\nopen",
    ".sakura/entries/quiet.md": "---\nconfidence: 0.1\n---\nNobody wants this.",
}


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "shop", ENTRIES)


def memory(repo, *arguments):
    return CliRunner().invoke(main, ["memory", *arguments, "-C", str(repo.root)])


def changed(repo):
    return repo.git("-c", "core.quotePath=false", "status", "--short", "--untracked-files=all").split("\n")


@pytest.mark.parametrize(
    ("target", "scoped", "general"),
    [
        ("claude", {"paths": ["**/billing/**", "**/*.sql"]}, None),
        ("cursor", {"globs": "**/billing/**,**/*.sql", "alwaysApply": False}, {"alwaysApply": True}),
        ("copilot", {"applyTo": "**/billing/**,**/*.sql"}, {"applyTo": "**"}),
    ],
)
def test_each_entry_in_use_becomes_a_rule_with_its_formats_own_header(repo, target, scoped, general):
    assert memory(repo, "export", "--to", target).exit_code == 0
    folder, suffix, _ = FORMATS[target]

    def header(name):
        text = repo.read(f"{folder}{name}{suffix}")
        fields = yaml.safe_load(text.split("---\n")[1]) if text.startswith("---\n") else None
        return fields and {key: value for key, value in fields.items() if key != "description"}

    assert (header("cents"), header("时区"), len(changed(repo))) == (scoped, general, 2)
    assert f"{CENTS}\n\nDoes not apply to: `old.sql`" in repo.read(f"{folder}cents{suffix}")


@pytest.mark.parametrize("target", [*FORMATS, "agents"])
def test_exporting_twice_changes_nothing_and_nothing_is_read_back(repo, target):
    before = memory(repo, "prompt", "billing/a.py").stdout
    assert (memory(repo, "export", "--to", target, "--check").exit_code, changed(repo)) == (1, [""])
    memory(repo, "export", "--to", target)
    repo.commit()
    assert [memory(repo, "export", "--to", target, *check).exit_code for check in ([], ["--check"])] == [0, 0]
    assert changed(repo) == [""]
    assert CENTS in before and memory(repo, "prompt", "billing/a.py").stdout == before
    memory(repo, "forget", "cents")
    memory(repo, "onboard")
    assert CENTS not in memory(repo, "prompt", "billing/a.py").stdout


def test_only_its_own_files_are_removed_or_written_over(repo):
    repo.write({".claude/rules/sakura/ours.md": "A person's."})
    memory(repo, "export", "--to", "claude")
    repo.write({".sakura/entries/cents.md": None})
    memory(repo, "export", "--to", "claude")
    assert sorted(file.stem for file in (repo.root / ".claude/rules/sakura").iterdir()) == ["ours", "时区"]
    repo.write({".sakura/entries/ours.md": "An entry."})
    result = memory(repo, "export", "--to", "claude")
    assert (result.exit_code, repo.read(".claude/rules/sakura/ours.md")) == (2, "A person's.")


def test_a_guide_keeps_its_name_its_encoding_its_line_ends_and_its_words(repo):
    theirs = codecs.BOM_UTF8 + "# 指南\r\nRun make.\r\n".encode()
    repo.write({"Agents.md": theirs})
    memory(repo, "export", "--to", "agents")
    repo.write({"Agents.md": (repo.root / "Agents.md").read_bytes() + b"After.\r\n", ".sakura/entries/cents.md": None})
    memory(repo, "export", "--to", "agents")
    data = (repo.root / "Agents.md").read_bytes()
    assert data.startswith(theirs + b"\r\n" + START.encode()) and data.endswith(b"-->\r\nAfter.\r\n")
    assert data.count(b"\n") == data.count(b"\r\n") and CENTS.encode() not in data


def test_it_writes_nothing_through_a_link_that_leaves_the_repository(repo, tmp_path):
    (repo.root / ".cursor").symlink_to(tmp_path)
    assert (memory(repo, "export", "--to", "cursor").exit_code, (tmp_path / "rules").exists()) == (2, False)
