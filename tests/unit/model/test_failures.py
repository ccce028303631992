import time
from email.utils import formatdate

import pytest

from sakura.model.failures import truncated
from sakura.model.messages import Agent, Request
from sakura.model.waits import named_wait


def prompt(text):
    return Request(Agent("review"), "", text)


@pytest.mark.parametrize("letter", ["a", "中", "7"])
def test_a_server_that_counts_four_characters_a_token_is_not_truncating(letter):
    assert not any(truncated(prompt(letter * size), size // 4, ollama=False) for size in range(16_300, 16_500))


@pytest.mark.parametrize("counted", [0, 1, 100, 1000, 1024, 1234, 5000])
def test_a_made_up_count_is_not_truncation(counted):
    assert not truncated(prompt("word " * 50_000), counted, ollama=False)


def test_a_count_that_stops_at_a_context_length_is_truncation():
    assert truncated(prompt("word " * 5000), 4095, ollama=False)


def test_any_count_far_too_low_is_truncation_when_ollama_names_itself():
    assert truncated(prompt("word " * 5000), 1500, ollama=True)
    assert not truncated(prompt("word " * 5000), 5000, ollama=True)


def test_retry_after_is_seconds_milliseconds_or_a_date():
    assert named_wait({"retry-after": "1.5"}) == 1.5
    assert named_wait({"retry-after": "1", "retry-after-ms": "250"}) == 0.25
    assert 3000 < named_wait({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert named_wait({"retry-after": "soon"}) == named_wait({}) == 0


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({}, '{"error": {"details": [{"@type": "RetryInfo", "retryDelay": "34s"}]}}', 34),
        ({}, "Rate limit reached. Please try again in 1m2.5s. Visit", 62.5),
        ({}, "Please try again in 250ms.", 0.25),
        ({}, "exceeded the token rate limit. Please retry after 20 seconds.", 20),
        ({}, '{"error": {"metadata": {"retry_after_seconds": 9}}}', 9),
        ({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0s"}, "", 360),
        ({"x-ratelimit-remaining-tokens": "900", "x-ratelimit-reset-tokens": "6m0s"}, "", 0),
        ({}, "Please try again in a moment.", 0),
    ],
)
def test_a_wait_is_found_wherever_it_is_named(headers, body, seconds):
    assert named_wait(headers, body) == seconds
