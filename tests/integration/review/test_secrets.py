"""A credential in a pull request is reported once, and reaches no model, comment, marker or store."""

import json

import pytest

from sakura.records.review import Receipt
from sakura.text.secrets import mask
from tests.fakes.model import call
from tests.scenarios.notebooks import code_cell, notebook
from tests.scenarios.reviewer import bugs
from tests.scenarios.secrets import key_body, private_key, token, unpacked
from tests.scenarios.shop import cart

TOKEN = token()
LEAK = cart(line_5=f'key = "{TOKEN}"')


def sent(shop):
    return json.dumps([asked.messages for asked in shop.model.calls])


def posted(pull):
    bodies = [review.body for review in pull.reviews] + [c.body for thread in pull.threads for c in thread.comments]
    return unpacked(repr([bodies, pull.check_runs]).encode()).decode(errors="replace")


def places(receipt):
    return [(finding.path, finding.line, finding.origin) for finding in receipt.findings]


def reading(*paths):
    """A reviewer that opens the files and searches for tokens before it answers."""

    def respond(asked):
        done = sum(message["role"] == "tool" for message in asked.messages)
        calls = [*(call("read_file", path=path) for path in paths), call("search_in_files", query="ghp_")]
        return calls[done] if done < len(calls) else bugs(asked, suggestion="total = 0")

    return respond


async def test_a_token_is_a_critical_finding_that_leads_and_is_found_nowhere_else(shop):
    shop.settings |= {"fail_on": "critical", "enable_pr_summary": True, "max_inline_comments": 1}
    old, closed = token(1), "hunter2hunter2"
    shop.repo.commit({"old.py": f"old = '{old}'\n", ".env": f"PASSWORD={closed}\n"})
    shop.answers(review=reading("cart.py", "old.py", ".env"))
    pull = shop.repo.open_pull(cart(line_2="total = BUG", line_5=f'BUG = "{TOKEN}"'), title=f"Use {TOKEN}", body=TOKEN)
    run = await shop.deliver(pull)
    receipt = await shop.store.load(f"runs/{run.job.id}/receipt.json", Receipt)

    assert places(receipt)[0] == ("cart.py", 5, "secret") and len(receipt.findings) == 3
    assert (receipt.findings[0].severity, pull.check_runs[-1].conclusion) == ("critical", "failure")
    assert [thread.line for thread in pull.threads] == [5]
    assert {finding.line: finding.suggestion for finding in receipt.findings} == {2: "total = 0", 5: None}
    assert "Credential in the code" not in sent(shop) and "old = '[masked:github-token:" in sent(shop)
    kept = repr(await shop.store.state.scan("acme/shop")).encode()
    kept += b"".join(map(unpacked, shop.store.blobs.data.values()))
    assert b"item_77 = 77" in kept
    for secret in (TOKEN, old, closed):
        assert secret not in sent(shop) + posted(pull) and secret.encode() not in kept


@pytest.mark.parametrize("path", ["vendor/a/b.js", "app.min.js", "package-lock.json", "docs/a.md", "ignored/a.py"])
async def test_a_token_is_found_with_no_model_in_a_file_that_is_skipped(shop, path):
    shop.settings = {"ignore_paths": ["ignored/"]}
    pull = shop.repo.open_pull({path: f"a\nb('{TOKEN}')\n", "big.min.js": "x=1;" * 800_000 + f"k='{token(2)}'"})
    assert sorted(places(await shop.review(pull, post=False))) == sorted(
        [(path, 2, "secret"), ("big.min.js", 1, "secret")]
    )


async def test_a_secret_is_said_once_through_edits_and_moves_and_is_fixed_when_it_goes(shop):
    shop.settings["fail_on"] = "critical"
    pull = shop.repo.open_pull({**LEAK, "vendor/a.js": f"k = '{token(1)}'\n"})
    ids = {finding.id for finding in (await shop.review(pull)).findings}
    for push in ({"other.py": "x = 1\n"}, cart(line_80=f"connect(auth='{TOKEN}')")):
        pull.push(push)
        receipt = await shop.review(pull)
        assert ({finding.id for finding in receipt.findings}, receipt.fixed, len(ids)) == (ids, (), 2)
        assert shop.asked("review") and "Credential in the code" not in sent(shop)
    assert (len(pull.reviews), len(pull.threads), pull.check_runs[-1].conclusion) == (1, 1, "failure")

    pull.push({**cart(line_80="connect(auth=os.environ['KEY'])"), "vendor/a.js": "k = null\n"})
    receipt = await shop.review(pull)
    assert ({finding.id for finding in receipt.fixed}, pull.check_runs[-1].conclusion) == (ids, "success")


async def test_two_tokens_on_a_line_are_two_findings_and_one_put_in_place_of_another_is_new(shop):
    pull = shop.repo.open_pull(cart(line_5=f"keys = '{TOKEN}', '{token(1)}'"))
    assert len((await shop.review(pull)).findings) == 2
    pull.push(cart(line_5=f"keys = '{TOKEN}', '{token(2)}'"))
    receipt = await shop.review(pull)
    assert (len(receipt.findings), len(receipt.fixed), len(pull.threads)) == (2, 1, 3)


async def test_a_token_that_is_removed_untouched_or_allowed_is_masked_and_not_reported(shop):
    shop.repo.commit(cart(line_4=f"a = '{token(1)}'", line_6=f"b = '{token(2)}'"))
    pull = shop.repo.open_pull(cart(line_4=f"a = '{token(1)}'", line_5=f"c = '{TOKEN}'  # sakura:allow"))
    receipt = await shop.review(pull)
    assert (receipt.findings, receipt.warnings) == (
        (),
        ("Credentials that a comment allows were not reported: cart.py:5",),
    )
    assert "ghp_" not in sent(shop)


async def test_a_key_put_in_place_of_another_is_reported_and_neither_is_sent(shop):
    shop.repo.commit({"keys.py": f'KEY = """\n{private_key(1)}"""\n'})
    receipt = await shop.review(shop.repo.open_pull({"keys.py": f'KEY = """\n{private_key(2)}"""\n'}))
    assert places(receipt) == [("keys.py", 3, "secret")]
    assert not [line for line in key_body(1) + key_body(2) if line in sent(shop)]


async def test_a_committed_file_of_secrets_is_skipped_and_a_token_in_its_patch_is_reported(shop):
    shop.repo.commit({".gitattributes": "*.bin.txt filter=lfs -text\n"})
    pull = shop.repo.open_pull(
        {".env": f"A=hunter2\nB={TOKEN} C=hunter2\n", "a.bin.txt": "hunter2\n", **cart(line_1="x")}
    )
    receipt = await shop.review(pull)
    assert places(receipt) == [(".env", 2, "secret")]
    assert [file.reason for file in receipt.files if file.status == "skipped"] == [
        "a file of secrets by its name, so it is never opened",
        "under the git filter lfs, so it is never opened",
    ]
    assert "hunter2" not in sent(shop) + posted(pull)


async def test_with_the_scan_off_nothing_is_reported_or_masked_and_files_of_secrets_stay_closed(shop):
    shop.settings["scan_secrets"] = False
    pull = shop.repo.open_pull({**LEAK, ".env": "A=hunter2\n"})
    await shop.deliver(pull)
    assert (pull.threads, TOKEN in sent(shop), "hunter2" in sent(shop)) == ([], True, False)


async def test_a_notebook_is_reviewed_and_anchored_by_its_source_and_its_outputs_are_only_scanned(shop):
    first = code_cell("import cart")
    shop.repo.commit({"a.ipynb": notebook(first, code_cell('rows = load("a")\nplot(rows)', plot=1))})
    changed = notebook(first, code_cell('rows = load("BUG")\nplot(rows)', plot=2, printed=f"OUTPUT {TOKEN}"))
    shop.answers(review=reading("a.ipynb"))
    pull = shop.repo.open_pull({"a.ipynb": changed})
    receipt = await shop.review(pull)

    secret, bug = receipt.findings
    lines = changed.split("\n")
    assert (receipt.status, receipt.files[0].status) == ("complete", "reviewed")
    assert TOKEN in lines[secret.line - 1] and "BUG" in lines[bug.line - 1]
    assert (bug.quote, bug.suggestion) == ('rows = load("BUG")', None)
    assert bug.line in [thread.line for thread in pull.threads]
    assert len(sent(shop)) < 100_000 and "OUTPUT" not in sent(shop) and "image/png" not in sent(shop)

    pull.push({"a.ipynb": notebook(first, code_cell('rows = load("BUG")\nplot(rows)', plot=3))})
    receipt = await shop.review(pull)
    assert (shop.asked("review"), [f.id for f in receipt.findings], receipt.fixed[0].id) == ([], [bug.id], secret.id)


async def test_the_code_above_a_comment_is_masked_and_that_of_a_file_of_secrets_is_left_out(shop):
    pull = shop.repo.open_pull({**LEAK, ".env": "A=hunter2\n"})
    pull.review_comment("cart.py", 5, "Why?")
    pull.review_comment(".env", 1, "Why?")
    async with shop.project() as project:
        source, closed = (await project.github.pull_request(pull.number).read()).threads
    assert source.diff_hunk.endswith(f'+key = "{mask(TOKEN)}"') and not closed.diff_hunk


async def test_a_credential_in_an_ignored_file_outlasts_a_recount_and_is_fixed_when_it_goes(shop):
    shop.settings |= {"fail_on": "critical", "ignore_paths": ["vendor/"]}
    pull = shop.repo.open_pull({"vendor/api.py": f'key = "{TOKEN}"\n'})
    await shop.deliver(pull)
    await shop.deliver(pull, kind="recount")
    assert pull.check_runs[-1].conclusion == "failure"
    pull.push({"vendor/api.py": "key = None\n"})
    assert [finding.origin for finding in (await shop.review(pull)).fixed] == ["secret"]


async def test_the_reason_for_a_dismissal_is_repeated_without_its_credential(shop):
    pull = shop.repo.open_pull(LEAK)
    await shop.deliver(pull)
    pull.threads[0].reply(f"/dismiss {TOKEN} is revoked")
    await shop.deliver(pull, kind="recount")
    pull.threads[0].comments.pop()
    assert TOKEN not in posted(pull) and "is revoked" in pull.check_runs[-1].summary


@pytest.mark.parametrize("kind", ["review", "question"])
@pytest.mark.parametrize("padding", ["", "a few words to shift it "])
async def test_prose_that_is_cut_to_fit_leaves_no_part_of_a_credential(shop, kind, padding):
    text = padding + f"{TOKEN} " * 1000
    pull = shop.repo.open_pull(cart(line_5="x = 1"), body=text)
    pull.comment(text)
    asking = pull.comment("/ask Why?")
    await shop.deliver(pull, kind=kind, sender="maintainer", comment=asking.id, text="Why?")
    assert mask(TOKEN) in sent(shop) and TOKEN[:8] not in sent(shop)


@pytest.mark.parametrize("inline", [0, 10])
async def test_a_credential_that_an_older_review_quoted_is_not_posted_again(shop, monkeypatch, inline):
    shop.settings |= {"scan_secrets": False, "max_inline_comments": inline}
    pull = shop.repo.open_pull(cart(line_5=f'BUG("{TOKEN}")'))
    with monkeypatch.context() as older:
        older.setattr("sakura.storage.store.mask", str)
        await shop.deliver(pull)
    assert TOKEN in posted(pull)
    shop.settings["scan_secrets"] = True
    for kind in ("review", "recount"):
        await shop.deliver(pull, kind=kind)
        assert pull.check_runs[-1].title == "Open findings: 1 critical, 1 major"
        assert TOKEN.encode() not in unpacked((pull.reviews[-1].body + pull.check_runs[-1].summary).encode())
