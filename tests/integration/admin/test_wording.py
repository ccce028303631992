"""What the real steps and adapters say reaches the page in its language, and without advice for a terminal."""

import re

import pytest

from sakura.admin.wording import phrases, reworded
from sakura.text.translation import Speaker, catalogue
from tests.scenarios.console import wait_for

CHINESE = {"Accept-Language": "zh-CN"}
FOR_A_TERMINAL = re.compile(r"[A-Z]+_[A-Z_]+|`sakura |body\.|route")


def in_both_languages(console, method, route, body=None):
    return [console.call(method, route, body, headers=headers).json() for headers in ({}, CHINESE)]


def check(english, chinese):
    assert not FOR_A_TERMINAL.search(english + chinese), english
    assert re.search("[一-龥]", chinese) and not re.search(r"[a-z]+ [a-z]+ [a-z]+", re.sub(r"\(HTTP.*", "", chinese))


@pytest.mark.parametrize("account", [{"api_key": "another"}, {"api_key": "", "base_url": ""}])
def test_a_models_failure_points_to_the_settings(console, account):
    console.call("PUT", "accounts/default", {"base_url": console.model.url} | account)
    english, chinese = in_both_languages(console, "POST", "connection-test", {"changes": {"model": "large"}})
    check(english["message"], chinese["message"])
    assert "under Settings" in english["message"]


def test_the_results_of_stages_name_no_command(console):
    console.install({})
    runs = [console.run_stage("init"), console.run_stage("tidy")]
    wait_for(console.deployment.save_settings({"model": "large"}, over=0))
    for run in (*runs, console.run_stage("extract")):
        english, chinese = in_both_languages(console, "GET", f"repositories/acme/shop/runs/{run['id']}")
        check(english["run"]["reason"], chinese["run"]["reason"])


@pytest.mark.parametrize(
    "request_",
    [
        ("POST", "repositories/acme/shop/memory/search", {"query": " "}),
        ("PUT", "repositories/acme/shop/memory/file", {"path": "../a.md", "text": ""}),
        ("GET", "repositories/shop/memory"),
    ],
)
def test_a_wrong_request_is_refused_in_plain_words(console, request_):
    console.install({})
    english, chinese = in_both_languages(console, *request_)
    check(english["message"], chinese["message"])


def test_a_reason_that_a_review_wrote_in_english_is_translated_by_the_catalogue():
    english = "Today's quota of {limit:,} tokens (daily_tokens) is used up. It renews at 00:00 UTC."
    say = Speaker("zh-CN")
    assert reworded(english.format(limit=5000), say) == catalogue("zh-CN")[english].format(limit=5000)
    assert reworded("Words that {nobody} knows \\1", say) == "Words that {nobody} knows \\1"


def test_every_phrase_is_translated_and_uses_only_its_own_fields():
    for phrase, said in phrases().items():
        assert set(re.findall(r"{\w+}", " ".join(said.values()))) <= set(re.findall(r"{\w+}", phrase))
        assert "zh-CN" in said
