import pytest

from sakura.review.threads.phrases import last_word, own_words, stance_of


@pytest.mark.parametrize(
    "reply",
    [
        "False positive: the list is never empty.",
        "This is intentional.",
        "That’s not a bug, we retry upstream",
        "wontfix",
        "No, the gateway checks this.",
        "Why flag this? Printing is fine in scripts.",
        "Please don't report these under tests/.",
        "👎",
        "误报，这里不会为空。",
        "这是故意的",
    ],
)
def test_a_plain_rejection_needs_no_model(reply):
    assert stance_of(reply) == "rejects"


@pytest.mark.parametrize(
    "reply",
    [
        "Good catch!",
        "Is this a false positive?",
        "这是误报吗？",
        "这是误报吗",
        "Is this intentional",
        "That was not intentional.",
        "I don't think this is a false positive.",
        "不是故意的",
        "Not a bug, it's a feature",
        "won't fix 😂",
        "Good catch, I thought it was by design.",
        "No, you're right.",
        "Renamed `intentional`.",
        "No idea how that got in.",
        "Das ist Absicht.",
    ],
)
def test_anything_less_is_not_taken_for_one(reply):
    assert stance_of(reply) != "rejects"


@pytest.mark.parametrize(
    ("replies", "stance"),
    [
        (["By design.", "Hm, you're right."], "accepts"),
        (["By design.", "Or is it?", "lol"], "rejects"),
        (["Good catch.", "Actually this is intentional."], "rejects"),
        (["Good catch, but the gateway sees to it."], "unclear"),
        ([], "asks"),
    ],
)
def test_the_last_decided_reply_speaks_for_a_thread(replies, stance):
    assert last_word(replies) == stance


def test_quoted_lines_are_not_the_writers_own():
    assert own_words("> False positive.\r\n> Really.\r\n\r\nIt is not.") == "It is not."
