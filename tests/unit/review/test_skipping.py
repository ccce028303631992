import pytest

from sakura.records.forge import Actor, Pull
from sakura.records.runs import Job
from sakura.review.skipping import reason_to_skip
from sakura.settings import Settings

JOB = Job(id="1", kind="review", repository="acme/shop", installation=0)
PULL = Pull.model_construct(
    state="open",
    draft=False,
    head_ref="work",
    base_ref="release/2.x",
    title="[WIP] Größe",
    author=Actor(login="Kim"),
    labels=("No Review",),
)


@pytest.mark.parametrize(
    ("setting", "hit", "miss"),
    [
        ("ignore_labels", "no review", "no"),
        ("ignore_authors", "@kim", "ki"),
        ("ignore_titles", "[wip]", " "),
        ("ignore_titles", "GRÖSSE", "[W]"),
        ("ignore_base_branches", "release/*", "release"),
    ],
)
def test_an_ignored_pull_request_is_skipped_with_the_setting_named_until_someone_asks(setting, hit, miss):
    settings = Settings(**{setting: (miss, hit)})
    assert f"“{hit}” in {setting}" in reason_to_skip(JOB, PULL, settings, None)
    assert reason_to_skip(JOB.model_copy(update={"asked": True}), PULL, settings, None) is None
    assert reason_to_skip(JOB, PULL, Settings(**{setting: (miss,)}), None) is None


@pytest.mark.parametrize(
    ("listed", "reviewed"), [("renovate[bot]", True), ("Renovate", True), ("app/renovate", True), ("dependabot", False)]
)
def test_a_bots_pull_request_is_reviewed_if_it_is_listed(listed, reviewed):
    pull = PULL.model_copy(update={"author": Actor(login="renovate[bot]", bot=True)})
    assert (reason_to_skip(JOB, pull, Settings(review_bots=(listed,)), None) is None) == reviewed
