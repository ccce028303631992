"""Secrets in a working tree: `sakura review` and `sakura check` report them, and send and keep none."""

import json

from tests.fakes.model import FakeModel, call
from tests.scenarios.repos import Repo
from tests.scenarios.reviewer import bugs, reviewer
from tests.scenarios.secrets import files_holding, private_key, token

TOKEN, PASSWORD = token(), "hunter2hunter2"
CHECK = "---\nsummary: Use the logger\ncheck: {language: python, pattern: print($A)}\n---\nNever print.\n"


def places(result):
    return [(finding["path"], finding["line"], finding["origin"]) for finding in result.json["findings"]]


def test_files_of_secrets_are_closed_and_a_token_is_found_nowhere(tmp_path, sakura_home):
    repo = Repo.create(tmp_path, {".gitattributes": "vault/** filter=git-crypt\n*.txt filter=lfs\n", "a.py": "a = 1\n"})
    for name in ("git-crypt", "lfs"):
        repo.git("config", f"filter.{name}.clean", "tr a-z n-za-m")
    repo.commit({"vault/db.py": f"password = '{PASSWORD}'\n", "big.txt": PASSWORD})
    closed = dict.fromkeys([".env", "api/.env.local", "id_rsa", "vault/new.py", "big.txt"], PASSWORD)
    repo.write({**closed, "vault/db.py": repo.read("vault/db.py"), "a.py": f"def f(key='{TOKEN}'):\n    BUG\n"})
    calls = [
        *(call("read_file", path=path) for path in [*closed, "vault/db.py", "a.py"]),
        call("read_symbol", name="f"),
        call("search_in_files", query="hunter|ghp_", regex=True),
    ]

    def review(asked):
        done = sum(message["role"] == "tool" for message in asked.messages)
        return calls[done] if done < len(calls) else bugs(asked)

    with FakeModel(reviewer(review=review)) as model:
        result = repo.sakura("review", "--json", model=model)
    assert places(result) == [("a.py", 1, "secret"), ("a.py", 2, "model")]
    skipped = {file["path"]: file["reason"] for file in result.json["files"] if file["status"] == "skipped"}
    assert skipped.keys() == {*closed, "vault/db.py"} and all("never opened" in why for why in skipped.values())
    sent = json.dumps([asked.messages for asked in model.calls])
    assert max(len(asked.results) for asked in model.calls) == len(calls)
    assert files_holding("BUG", sakura_home)
    for secret in (TOKEN, PASSWORD):
        assert secret not in sent + result.stdout and not files_holding(secret, sakura_home)


def test_the_hook_finds_secrets_with_no_model_and_honours_the_allow_comment_for_checks_too(tmp_path):
    repo = Repo.create(tmp_path, {".sakura/entries/logger.md": CHECK, "old.cfg": private_key()})
    repo.write({"a.py": f"print('{TOKEN}')\nprint(1)  # sakura:allow\n", "b.txt": f"k={token(1)}\r\n".encode("utf-16")})
    result = repo.sakura("check", "--json", "--fail-on", "critical")
    assert (result.code, places(result)) == (1, [("a.py", 1, "secret"), ("b.txt", 1, "secret"), ("a.py", 1, "check")])
    assert TOKEN not in result.stdout
    assert ("old.cfg", 2, "secret") in places(repo.sakura("check", "--all", "--json"))


def test_memory_keeps_no_credential(tmp_path):
    repo = Repo.create(tmp_path, {"a.py": "a = 1\n"})
    assert (
        repo.sakura(
            "memory", "add", f"Deploy with {TOKEN} from CI", "--source", f"https://ci.example/?key={TOKEN}"
        ).code
        == 0
    )
    assert files_holding("Deploy with", tmp_path / ".sakura")
    assert not files_holding(TOKEN[4:20], tmp_path) and not list(tmp_path.rglob("*ghp*"))
