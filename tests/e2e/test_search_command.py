from tests.fakes.model import FakeModel, error
from tests.scenarios.repos import Repo, sakura

DOCS = {
    ".sakura/SAKURA.md": "Payments are retried.",
    ".sakura/memory/2026-04-20_PR1_aaaaaaa.md": "Payments are retried.",
    ".sakura/rules/payments.md": "# Payments\n## Retries\nA failed charge is retried twice.\n## Amounts\nWhole cents.",
    ".sakura/docs/架构.md": "# 数据库\n迁移脚本必须可以回滚。",
}


def found(result):
    assert result.code == 0, result.stderr
    return [hit["path"] for hit in result.json["results"]]


def test_results_follow_the_working_tree_and_leave_it_untouched(tmp_path):
    repo = Repo.create(tmp_path, DOCS)
    [hit] = repo.sakura("search", "retrying", "charges", "--json").json["results"]
    assert hit == {
        "path": ".sakura/rules/payments.md",
        "heading": "Retries",
        "text": "A failed charge is retried twice.",
        "score": 1.0,
    }
    assert repo.git("status", "--porcelain") == ""
    repo.write({".sakura/docs/架构.md": None, ".sakura/plans/数据.md": DOCS[".sakura/docs/架构.md"]})
    assert found(repo.sakura("search", "如何回滚迁移", "--json")) == [".sakura/plans/数据.md"]


def test_a_second_search_embeds_only_its_query_and_a_dead_endpoint_is_a_warning(tmp_path):
    repo = Repo.create(tmp_path, DOCS)
    with FakeModel() as model:

        def search():
            return repo.sakura("search", "cents", "--json", model=model, SAKURA_EMBEDDING_MODEL="small")

        assert found(search())[0] == ".sakura/rules/payments.md"
        model.embedded.clear()
        search()
        assert model.embedded == ["cents"]
        model.fail(error(401, "Incorrect API key"), times=100)
        result = search()
    assert found(result) == [".sakura/rules/payments.md"]
    assert "keywords alone" in result.stderr


def test_it_works_in_a_plain_folder_and_prints_markup_as_text(tmp_path):
    Repo(tmp_path).write({".sakura/a.md": "# Style\nWrite [bold]plain[/bold] text.\x1b[2J"})
    result = sakura("search", "plain", "-C", tmp_path)
    assert ".sakura/a.md > Style" in result.stdout
    assert "[bold]plain[/bold]" in result.stdout
    assert "\x1b" not in result.stdout


def test_an_empty_query_is_wrong_usage(tmp_path):
    result = sakura("search", " ", cwd=tmp_path)
    assert (result.code, "the query is empty" in result.stderr) == (2, True)
