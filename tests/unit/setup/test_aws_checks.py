from sakura.aws import clients
from sakura.setup.cost import search_cost
from sakura.setup.doctor.aws import judge_concurrency
from tests.scenarios.stack import ROOT
from tests.unit.test_template import TEMPLATE


def test_the_default_fits_a_new_account_and_the_earlier_default_is_told_how_to():
    assert judge_concurrency(10, TEMPLATE["Parameters"]["RepositoryConcurrency"]["Default"]).status == "ok"
    found = judge_concurrency(10, 16)
    assert found.status == "warning" and "RepositoryConcurrency=4" in found.fix
    assert "RepositoryConcurrency" not in judge_concurrency(5, 4).fix


def test_setup_and_the_manual_give_the_same_monthly_figure():
    assert "$53 a month" in search_cost("serverless") and "$53" in (ROOT / "docs/operations.md").read_text("utf-8")
    assert search_cost("embedded") == ""


def test_the_variables_file_of_the_local_stack_points_a_function_at_it(monkeypatch):
    monkeypatch.setenv("LOCAL_AWS_ENDPOINT", "http://127.0.0.1:4566")
    assert clients._client.__wrapped__("sqs").meta.endpoint_url == "http://127.0.0.1:4566"
