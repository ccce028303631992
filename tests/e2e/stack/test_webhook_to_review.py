import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.fakes.model import call, error

pytestmark = pytest.mark.xdist_group("stack")

BUG = {"price.py": "price = 1 / 0\n"}


def conclusions(pull):
    return [(check.status, check.conclusion) for check in pull.check_runs]


def test_a_signed_webhook_ends_as_an_inline_review_a_description_and_a_completed_check_run(stack, new_repo):
    repo = new_repo("{enable_pr_summary: true, enable_pr_dependency_graph: true, sakura_memory.enabled: false}")
    pull = repo.open_pull({"price.py": "price = 1 / 0\nimport tax\n", "tax.py": "rate = 0.2\n"}, body="My words.")
    assert pull.webhook.send() == 202
    stack.settle()

    [thread] = pull.threads
    assert (thread.path, thread.line) == ("price.py", 1)
    assert "Division by zero" in thread.body
    assert conclusions(pull) == [("completed", "success")]
    assert pull.body.startswith("My words.")
    assert "Sets the first price." in pull.body and "```mermaid" in pull.body


def test_one_id_follows_a_delivery_through_the_log_which_holds_metrics_and_no_secret(stack, github, model, new_repo):
    guid = new_repo().open_pull(BUG).webhook.guid
    stack.settle()

    steps, log = {line["step"] for line in stack.logged(guid)}, stack.log.read_text()
    assert steps == {"webhook", "dispatch", "prepare", "review", "triage", "publish", "conclude"}
    assert all(f'"Name":"{metric}"' in log for metric in ("StepSeconds", "RunSeconds", "Tokens", "Runs"))
    for secret in (github.webhook_secret, github.private_key.splitlines()[1], "ghs_", model.key):
        assert secret not in log


@pytest.mark.parametrize("signature", [{"X-Hub-Signature-256": "sha256=" + "0" * 64}, {"X-Hub-Signature-256": ""}])
def test_a_bad_signature_gets_401_and_does_nothing(stack, new_repo, signature):
    pull = new_repo().open_pull(BUG)
    webhook = pull.webhook
    webhook.attempted = True
    assert httpx.post(stack.webhook_url, content=webhook.body, headers=webhook.headers | signature).status_code == 401
    stack.settle()
    assert not pull.check_runs and not stack.rows(pull.repo.name)


def test_ten_copies_of_a_delivery_at_once_give_one_review(stack, model, new_repo):
    pull = new_repo().open_pull(BUG)
    webhook = pull.webhook
    with ThreadPoolExecutor(10) as senders:
        assert set(senders.map(lambda _: webhook.send(), range(10))) == {202}
    stack.settle()
    assert webhook.send() == 202
    stack.settle()
    assert (len(pull.reviews), len(pull.threads), len(pull.check_runs)) == (1, 1, 1)
    assert [asked.task for asked in model.calls] == ["review", "verify"]


def test_a_maintainers_reply_is_answered_and_the_webhook_for_our_answer_does_nothing(stack, model, new_repo):
    pull = new_repo().open_pull(BUG)
    stack.settle()
    model.answers["reply"] = "It always raises. To have it read again, write\n\n/full-review"
    pull.threads[0].reply("Why?")
    stack.settle()
    assert [comment.author for comment in pull.threads[0].comments[1:]] == ["maintainer", stack.github.bot]
    assert [asked.task for asked in model.calls] == ["review", "verify", "judge", "reply"]
    assert [run.job.kind for run in stack.runs(pull.repo)] == ["review", "reply"]


def test_with_automatic_review_off_only_a_maintainers_command_starts_one(stack, new_repo):
    pull = new_repo("{enable_auto_review: false, sakura_memory.enabled: false}").open_pull(BUG)
    pull.comment("/full-review", by="stranger")
    stack.settle()
    assert conclusions(pull) == [("completed", "skipped")] and not pull.reviews
    pull.comment("/Full-Review ")
    stack.settle()
    assert conclusions(pull)[-1] == ("completed", "success") and len(pull.threads) == 1


def test_a_model_that_refuses_fails_the_check_and_a_rerun_reads_what_was_missed(stack, model, new_repo):
    model.fail(error(401, "Incorrect API key provided.", "invalid_api_key"))
    pull = new_repo().open_pull(BUG, fork=True)
    stack.settle()
    assert conclusions(pull) == [("completed", "failure")]
    pull.check_runs[0].rerun()
    stack.settle()
    assert conclusions(pull)[-1] == ("completed", "success") and len(pull.threads) == 1


def test_a_step_that_cannot_succeed_ends_in_a_failed_check_that_says_why(stack, github, new_repo):
    denied = github.fail(403, method="POST", path="/reviews$", times=99)
    denied.response.body = {"message": "Resource not accessible by integration"}
    pull = new_repo().open_pull(BUG)
    guid = pull.webhook.guid
    stack.settle()
    assert conclusions(pull) == [("completed", "failure")]
    assert "not accessible" in pull.check_runs[0].summary
    assert denied.fired == 1
    assert guid in [execution["name"] for execution in stack.executions("FAILED")]


def test_a_long_rate_limit_is_waited_out_by_the_state_machine(stack, github, new_repo):
    limit = github.fail(403, method="POST", path="/reviews$")
    limit.response.headers, limit.response.body = {"retry-after": 3600}, {"message": "secondary rate limit"}
    pull = new_repo().open_pull(BUG)
    guid = pull.webhook.guid
    github.deliver()
    stack.until(lambda: any(line.get("seconds", 0) >= 3600 for line in stack.logged(guid)))
    assert conclusions(pull) == [("in_progress", None)]
    [waiting] = stack.executions("RUNNING")
    stack.client("stepfunctions").stop_execution(executionArn=waiting["executionArn"])


def test_a_tool_loop_that_outlasts_an_invocation_goes_on_in_the_next(stack, model, new_repo):
    finish = model.answers["review"]

    def dawdle(asked):
        time.sleep(1)
        turn = len(asked.results)
        return call("search_in_files", query=f"word{turn}") if turn < 9 else finish(asked)

    model.answers["review"] = dawdle
    with stack.reconfigured("ReviewFunction", Timeout=10):
        pull = new_repo().open_pull(BUG)
        guid = pull.webhook.guid
        stack.settle()
    assert conclusions(pull) == [("completed", "success")] and len(pull.threads) == 1
    assert any(line["message"] == "Waiting" for line in stack.logged(guid))
    assert len(model.prompts("review")) == 1


def test_closing_a_pull_request_stops_its_review(stack, github, model, new_repo):
    reached, released, answer = threading.Event(), threading.Event(), model.answers["review"]
    model.answers["review"] = lambda asked: (reached.set(), released.wait(), answer(asked))[-1]
    pull = new_repo().open_pull(BUG)
    github.deliver()
    stack.until(reached.is_set)
    pull.close()
    github.deliver()
    stack.until(lambda: conclusions(pull) == [("completed", "cancelled")])
    released.set()
    stack.settle()
    assert [asked.task for asked in model.calls] == ["review"] and not pull.reviews


def test_a_merge_group_passes_with_no_model_call(stack, model, new_repo):
    pull = new_repo().open_pull(BUG, draft=True)
    head = pull.enqueue().payload["merge_group"]["head_sha"]
    stack.settle()
    assert [check.conclusion for check in pull.repo.check_runs if check.head == head] == ["success"]
    assert not model.calls


def test_an_issue_is_analysed_in_one_comment(stack, new_repo):
    issue = new_repo().open_issue("The total is wrong", "It adds the tax twice.")
    stack.settle()
    issue.comment("/analyze")
    stack.settle()
    [ours] = [comment for comment in issue.comments if comment.author == stack.github.bot]
    assert "The total is wrong." in ours.body
    assert [run.status for run in stack.runs(issue.repo, "issue")] == ["complete", "complete"]


def test_an_account_that_is_not_allowed_costs_nothing_and_its_run_says_why(stack, model, new_repo):
    pull = new_repo(owner="stranger").open_pull(BUG)
    stack.settle()
    [run] = stack.runs(pull.repo)
    assert run.status == "refused" and "allowed_accounts" in run.reason
    assert not model.calls and not pull.check_runs


def test_the_sweep_completes_a_stuck_check_run_and_has_a_lost_webhook_sent_again(stack, github, model, new_repo):
    reached, released, answer = threading.Event(), threading.Event(), model.answers["review"]
    model.answers["review"] = lambda asked: (reached.set(), released.wait(), answer(asked))[-1]
    stuck = new_repo().open_pull(BUG)
    github.deliver()
    stack.until(reached.is_set)
    [execution] = stack.executions("RUNNING")
    stack.client("stepfunctions").stop_execution(executionArn=execution["executionArn"])
    lost = stuck.repo.open_pull(BUG)
    lost.webhook.lose()

    swept = stack.client("lambda").invoke(FunctionName=stack.function("SweepFunction")["FunctionName"])
    released.set()
    assert "FunctionError" not in swept
    stack.settle()
    assert conclusions(stuck) == [("completed", "failure")] and not stuck.reviews
    assert conclusions(lost) == [("completed", "success")] and len(lost.reviews) == 1


def test_uninstalling_erases_what_was_stored(stack, github, new_repo):
    repo = new_repo()
    repo.open_pull(BUG)
    stack.settle()

    def stored():
        blobs = stack.client("s3").list_objects_v2(Bucket=stack.outputs["Bucket"], Prefix=f"{repo.name}/")
        return bool(stack.rows(repo.name)), "Contents" in blobs

    assert stored() == (True, True)
    github.uninstall()
    stack.settle()
    assert stored() == (False, False)
