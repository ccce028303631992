import pytest

from tests.fakes.model import call

pytestmark = pytest.mark.xdist_group("stack")


def test_a_maintainer_asks_pauses_resumes_and_dismisses_where_an_outsider_changes_nothing(stack, model, new_repo):
    pull = new_repo("{fail_on: major, sakura_memory.enabled: false}").open_pull({"README.md": "# Teapots\n"})
    finds_the_bug = model.answers["review"]
    model.answers |= {"review": call("submit_review", summary="Renames it.", findings=[]), "ask": "Only the title."}
    stack.settle()
    model.answers["review"] = finds_the_bug

    def tasks_after(act):
        model.calls.clear()
        act()
        stack.settle()
        return [asked.task for asked in model.calls]

    def say(write, text):
        """First as an outsider, in vain, and then as a maintainer."""
        place = write.__self__
        before = len(place.comments), [(check.id, check.conclusion) for check in pull.check_runs]
        assert tasks_after(lambda: write(text, by="stranger")) == []
        assert (len(place.comments) - 1, [(check.id, check.conclusion) for check in pull.check_runs]) == before
        tasks = tasks_after(lambda: write(text))
        ignored, command, answer = place.comments[-3:]
        assert (ignored.reactions, command.reactions) == ([], [("eyes", stack.github.bot)])
        return tasks, answer.body

    tasks, answer = say(pull.comment, f"@{stack.github.bot.removesuffix('[bot]')} what does this change?")
    assert tasks == ["ask"] and answer.endswith("Only the title.")

    say(pull.comment, "/pause")
    assert tasks_after(lambda: pull.push({"price.py": "price = 1 / 0\n"})) == []
    assert pull.check_runs[-1].conclusion == "skipped" and "paused" in pull.check_runs[-1].summary

    assert say(pull.comment, "/resume")[0] == ["review", "verify"]
    [thread] = pull.threads
    assert pull.check_runs[-1].conclusion == "failure"

    assert say(thread.reply, "/dismiss It is a placeholder.")[0] == []
    check = pull.check_runs[-1]
    assert check.conclusion == "success" and "Division by zero" in check.summary and "placeholder" in check.summary
