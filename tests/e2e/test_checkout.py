"""From finding to fix in a checkout: scopes, history, `findings`, `fix`, `dismiss` and `ask`."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from sakura import SakuraClient
from sakura.cli.main import main
from sakura.text.yaml import load_yaml
from tests.fakes.model import FakeModel
from tests.scenarios.repos import COMMAND, Repo, Result
from tests.scenarios.reviewer import added_lines, bugs, finding, reviewer, submit
from tests.scenarios.secrets import token

GOOD, BAD = "    return sum(prices, 0)", "    return sum(prices[1:])  # BUG"
CART = f"def total(prices):\n{BAD}\n"
NO_PRINT = "---\nname: no-print\ncheck:\n  language: python\n  rule:\n    pattern: print($$$A)\n---\nUse the logger.\n"


@pytest.fixture(scope="module")
def served():
    with FakeModel(reviewer()) as model:
        yield model


@pytest.fixture
def model(served, monkeypatch):
    served.respond = reviewer(review=lambda asked: bugs(asked, suggestion=GOOD))
    served.calls.clear()
    for name, value in {"OPENAI_BASE_URL": served.url, "OPENAI_API_KEY": "test", "SAKURA_MODEL": "fake"}.items():
        monkeypatch.setenv(name, value)
    return served


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo.create(tmp_path / "shop", {"cart.py": "def total(prices):\n    return 0\n", "lib/tax.py": "RATE = 1\n"})
    repo.branch("work")
    repo.write({"cart.py": CART, "lib/tax.py": "RATE = 2\n"})
    monkeypatch.chdir(repo.root)
    return repo


def run(*arguments, **variables):
    done = CliRunner().invoke(main, arguments, env=variables, catch_exceptions=False, prog_name="sakura")
    return Result(done.exit_code, done.stdout, done.stderr)


def review(*arguments):
    return run("review", "--json", *arguments).json


def statuses(receipt):
    return {file["path"]: file["status"] for file in receipt["files"]}


def paths(findings):
    return [finding["path"] for finding in findings]


def calls(receipt):
    return receipt["usage"]["model_calls"]


def test_review_fix_and_review_again_rereads_one_file_and_then_nothing(repo, model):
    first = repo.sakura("review", "--fail-on", "major", model=model)
    assert first.code == 1 and " · new" in first.stdout and f"\n{GOOD}\n" in first.stdout
    assert paths(repo.sakura("findings", "--json").json["findings"]) == ["cart.py"]

    fixed = run("fix")
    assert f"-{BAD}\n+{GOOD}\n" in fixed.stdout and repo.read("cart.py") == CART.replace(BAD, GOOD)
    assert repo.git("diff", "--cached") == "" and repo.git("rev-list", "--count", "HEAD") == "1"

    model.calls.clear()
    second = review()
    assert statuses(second) == {"cart.py": "reviewed", "lib/tax.py": "unchanged"}
    assert (second["findings"], paths(second["fixed"])) == ([], ["cart.py"])
    [asked] = model.calls
    assert {path for path, _, _ in added_lines(asked.prompt)} == {"cart.py"}
    assert "Fixed since the last review" in run("findings").stdout

    third = review()
    assert (calls(third), len(model.calls), third["status"], third["fixed"]) == (0, 1, "complete", [])


def test_a_fix_that_takes_a_files_change_back_is_fixed_although_another_file_has_a_like_fault(repo, model):
    repo.switch("main")
    repo.commit({"cart.py": CART.replace(BAD, GOOD)})
    repo.write({"cart.py": CART, "other.py": CART.replace("1:", "2:")})
    run("fix", next(found["id"] for found in review()["findings"] if found["path"] == "cart.py"))
    receipt = review()
    assert (paths(receipt["fixed"]), paths(receipt["findings"])) == (["cart.py"], ["other.py"])


def test_an_open_finding_stays_through_a_commit_and_a_rebase_at_no_cost(repo, model):
    [found] = review("--set", "enable_pr_summary=true")["findings"]
    repo.commit()
    repo.switch("main")
    repo.commit({"other.py": "x = 1\n"})
    repo.switch("work")
    repo.git("rebase", "main")
    again = review("--set", "enable_pr_summary=true")
    assert (again["findings"], again["still_open"], calls(again)) == ([found], [found["id"]], 0)
    assert f"{found['id']} · still open" in run("findings").stdout
    assert run("findings", "--fail-on", "major").code == 1
    assert set(statuses(review("--full", "--set", "enable_pr_summary=true")).values()) == {"reviewed"}


def test_another_branch_base_or_model_has_a_history_of_its_own(repo, model):
    review()
    repo.commit()
    for arguments in (["--set", "model=other"], ["--set", "min_severity=major"], ["--base", "HEAD~1"]):
        receipt = review(*arguments)
        assert (set(statuses(receipt).values()), receipt["still_open"]) == ({"reviewed"}, [])
    repo.git("switch", "--create", "next", "main")
    assert "made on work" in run("findings").stdout
    repo.commit({"next.py": "x = 1\n"})
    assert review()["findings"] == run("findings", "--json").json["fixed"] == []
    repo.switch("work")
    assert calls(review("--fail-on", "major")) == 0


def test_a_finding_on_code_that_has_become_the_base_is_neither_open_nor_fixed(repo, model):
    repo.switch("main")
    review()
    repo.commit()
    repo.write({"next.py": "x = 1\n"})
    receipt = review()
    assert (receipt["findings"], receipt["fixed"], statuses(receipt)) == ([], [], {"next.py": "reviewed"})


def test_a_new_entry_has_the_files_that_it_applies_to_read_again(repo, model):
    review()
    repo.write({".sakura/entries/rates.md": "---\npaths: [lib/]\n---\nRates are in percent.\n"})
    assert statuses(review()).items() >= {"cart.py": "unchanged", "lib/tax.py": "reviewed"}.items()


def test_a_finding_outside_the_paths_is_neither_shown_nor_fixed_nor_forgotten(repo, model, monkeypatch):
    review()
    repo.write({"lib/tax.py": "RATE = 3\n"})
    monkeypatch.chdir("lib")
    for path in (".", "tax.py", "lib", str(repo.root / "lib")):
        receipt = review(path)
        assert (list(statuses(receipt)), receipt["findings"], receipt["fixed"]) == (["lib/tax.py"], [], [])
    assert run("fix", "--json").json == {"applied": [], "skipped": []}
    whole = review()
    assert (paths(whole["findings"]), calls(whole)) == (["cart.py"], 0)


def test_a_fault_that_is_found_outside_the_paths_is_counted_and_kept(repo, model):
    model.respond = reviewer(review=submit(finding("cart.py", 2, BAD)))
    receipt = review("lib")
    assert receipt["findings"] == [] and "outside the given paths: 1" in receipt["warnings"][0]
    model.respond = reviewer(review=submit())
    assert paths(review()["findings"]) == ["cart.py"]


def test_the_index_a_commit_and_a_range_are_reviewed_whatever_the_working_files_hold(repo, model):
    repo.git("add", "cart.py")
    repo.write({"cart.py": "", "later.py": "x = 1\n"})
    repo.git("add", "--intent-to-add", "later.py")
    staged = review("--staged")
    assert (list(statuses(staged)), staged["findings"][0]["quote"]) == (["cart.py"], BAD)
    repo.git("commit", "--message", "Bug")
    repo.git("commit", "--message", "Tax", "lib")
    assert paths(review("--commit", "HEAD~1")["findings"]) == ["cart.py"]
    assert list(statuses(review("--commit", "HEAD"))) == ["lib/tax.py"]
    assert list(statuses(review("--base", "main..HEAD~1"))) == ["cart.py"]
    assert list(statuses(review("--base", "main.."))) == ["cart.py", "lib/tax.py"]


def test_staged_secrets_and_filtered_files_stay_closed(repo, model):
    repo.write(
        {".env": "WORD=hunter-two\n", "vault.txt": "hunter-three\n", ".gitattributes": "vault.* filter=git-crypt\n"}
    )
    repo.git("add", "--all")
    assert statuses(review("--staged")).items() >= {".env": "skipped", "vault.txt": "skipped"}.items()
    run("ask", "What is in the vault?")
    assert not any("hunter" in json.dumps(asked.messages) for asked in model.calls)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["review", "nowhere.py"], "there is no file or folder 'nowhere.py'"),
        (["review", "--commit", "nope"], "--commit nope: there is no such"),
        (["review", "--base", "main..nope"], "--base nope: there is no such"),
        (["check", "--staged", "--base", "main"], "give only one"),
        (["review", "--staged", "--pr", "a/b#1"], "do not go with --pr"),
        (["fix"], "run `sakura review` first"),
    ],
)
def test_wrong_input_is_named(repo, arguments, cause):
    result = run(*arguments)
    assert result.code == 2 and cause in result.stderr


@pytest.mark.parametrize(("default", "told"), [("develop", "develop was taken"), ("live", "live was taken")])
def test_a_default_branch_that_git_does_not_name_is_found_and_the_choice_is_told(tmp_path, model, default, told):
    repo = Repo.create(tmp_path, {"a.py": "a = 1\n"}, branch=default)
    repo.branch("work")
    repo.commit({"cart.py": CART})
    repo.commit({"b.py": "b = 1\n"})
    receipt = review("-C", str(tmp_path))
    assert paths(receipt["findings"]) == ["cart.py"] and told in receipt["warnings"][0]
    repo.git("branch", "--delete", default)
    for command in ("review", "check", "graph"):
        assert (
            "only the last commit"
            in run(command, "-C", str(tmp_path), "--json").stdout + run(command, "-C", str(tmp_path)).stderr
        )


@pytest.mark.parametrize("command", ["check", "review"])
def test_what_is_staged_is_never_passed_over_in_silence(repo, command):
    repo.switch("main")
    repo.commit({".sakura/entries/no-print.md": NO_PRINT})
    repo.write({"cart.py": CART + "print(1)\n"})
    repo.git("add", "cart.py")
    repo.write({"cart.py": CART})
    result = run(command, "--fail-on", "minor")
    assert result.code == 1 and "what is staged was read instead" in result.stdout
    repo.write({"other.py": "x = 1\n"})
    assert "was not read: cart.py. Use --staged" in run(command).stdout
    repo.write({"cart.py": CART + "print(1)\n"})
    assert "staged" not in run(command).stdout


def test_a_run_that_read_nothing_shows_no_tick(repo, model):
    for arguments in (["--staged"], ["--set", "ignore_paths=['*']"]):
        assert "✓" not in run("review", *arguments).stdout
        assert "nothing was read" in run("findings", "--format", "markdown").stdout.partition("\n")[0]


def test_the_hook_checks_what_is_about_to_be_committed(repo):
    [hook] = load_yaml((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text("utf-8"))
    repo.commit({".sakura/entries/no-print.md": NO_PRINT})
    script = repo.root / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\n{shlex.join([*COMMAND, *hook['entry'].split()[1:], *hook['args']])}\n")
    script.chmod(0o755)
    repo.write({"cart.py": "print(1)\n", "lib/tax.py": "RATE = 5\n"})
    repo.git("commit", "--message", "Only the tax", "lib")
    refused = subprocess.run(["git", "commit", "--all", "--message", "All"], capture_output=True, text=True)
    assert refused.returncode == 1 and "cart.py:1" in refused.stderr


def test_a_dismissed_finding_stays_closed_in_every_scope(repo, model):
    [found] = review()["findings"]
    assert "no finding 'zz'" in run("dismiss", "zz").stderr
    assert "--remember" in run("dismiss", found["id"][:3], "--reason", "The first is a header.").stdout
    shown = run("findings", "--fail-on", "major")
    assert shown.code == 0 and "(The first is a header.)" in shown.stdout
    assert run("fix", found["id"], "--json").json["skipped"] == [{"id": found["id"], "reason": "it is no longer open"}]
    repo.git("add", "--all")
    for receipt in (review("--full"), review("--staged")):
        assert (receipt["findings"], [each["finding"]["id"] for each in receipt["waived"]]) == ([], [found["id"]])
    model.respond = reviewer(review=submit(finding("cart.py", 2, BAD, severity="critical", title="It leaks")))
    assert [each["title"] for each in review("--full")["findings"]] == ["It leaks"]


def test_a_remembered_reason_withholds_the_finding_in_another_clone(repo, model, tmp_path):
    [found] = review()["findings"]
    assert "without a reason" in run("dismiss", found["id"], "--remember").stderr
    [file] = run("dismiss", found["id"], "--remember", "--reason", "The first is a header.", "--json").json["entries"]
    assert "The first is a header." in repo.read(file)
    repo.commit()
    receipt = review("-C", str(repo.clone(tmp_path / "clone").root), "--base", "main")
    assert (receipt["findings"], len(receipt["withheld"])) == ([], 1)


def test_a_dismissed_hit_passes_the_check_and_a_remembered_one_narrows_its_rule(repo):
    repo.commit({".sakura/entries/no-print.md": NO_PRINT, "app/[id].py": "print(1)\n"})
    [hit] = review()["findings"]
    run("dismiss", hit["id"], "--reason", "It is a script.")
    assert run("check", "--fail-on", "minor").code == 0
    assert run("dismiss", hit["id"], "--remember", "--json").json["entries"] == [".sakura/entries/no-print.md"]
    repo.write({"app/[id].py": "print(2)\n", "app/i.py": "print(3)\n"})
    assert paths(run("check", "--json").json["findings"]) == ["app/i.py"]


def test_a_question_knows_the_change_the_finding_and_all_entries(repo, model):
    repo.write({".sakura/entries/db.md": "---\npaths: [db/]\n---\nMigrations are named by date.\n"})
    [found] = review()["findings"]
    assert run("ask", "Why?", "--finding", found["id"][:4]).stdout == "Noted.\n"
    assert all(part in model.calls[-1].prompt for part in (found["body"], "RATE = 2"))
    run("ask", "How are migrations named?")
    assert all(part in model.calls[-1].prompt for part in (found["title"], "named by date"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_fix_keeps_the_encoding_and_the_line_ends(repo, model, encoding):
    text = f"# 计算购物车中所有商品的总价，不包括运费和税费。\n{CART}".replace("\n", "\r\n")
    repo.write({"cart.py": text.encode(encoding)})
    with SakuraClient() as client:
        [found] = client.review(paths=["cart.py"]).findings
        assert client.fix(dry_run=True).applied == (found.id,) and client.findings().findings == (found,)
        assert client.fix([found.id]).applied == (found.id,)
        assert (repo.root / "cart.py").read_bytes() == text.replace(BAD, GOOD).encode(encoding)
        assert client.review().fixed == (found,)


def test_a_credential_beside_a_fix_is_kept_in_the_file_and_masked_in_the_diff(repo, model):
    repo.write({"cart.py": f"KEY = '{token()}'\n{CART}"})
    review()
    assert token() not in run("fix").stdout
    assert repo.read("cart.py") == f"KEY = '{token()}'\n{CART}".replace(BAD, GOOD)


def test_the_shell_completes_commands_options_and_ids(repo, model):
    def completed(line):
        words = {"COMP_WORDS": f"sakura {line}", "COMP_CWORD": str(line.count(" ") + 1)}
        return [row.partition(",")[2] for row in run(_SAKURA_COMPLETE="bash_complete", **words).stdout.split()]

    assert completed("dismiss ") == []
    [found] = review()["findings"]
    assert (completed("fi"), completed("review --sta")) == (["findings", "fix"], ["--staged"])
    assert (completed("memory export --c"), completed("dismiss ")) == (["--check"], [found["id"]])
    assert "_SAKURA_COMPLETE=zsh_complete" in run("completion", "zsh").stdout
