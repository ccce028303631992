import pytest

from sakura.review.threads.commands import find_command, find_near_miss, mentions


@pytest.mark.parametrize(
    "comment",
    [
        "/full-review",
        "/Full-Review  ",
        "  /FULL-REVIEW\r\n",
        "\ufeff/full-review",
        "Thanks!\r\n/full-review",
        "> an old comment\n\n/full-review",
        "```\ncode\n```\n/full-review",
    ],
)
def test_a_command_that_starts_a_line_is_obeyed(comment):
    assert find_command(comment) == ("full-review", "")


@pytest.mark.parametrize(
    "comment",
    [
        "> /full-review",
        "> someone wrote\n/full-review",
        "```\n/full-review\n```",
        "~~~\n/full-review",
        "    /full-review",
        "`/full-review`",
        "`see\n/full-review\n`",
        pytest.param("`\n" + "/analyze a\n" * 1000 + "`" + "*a* " * 1000, id="a long code span"),
        "<!--\n/full-review\n-->",
        "<pre>\n/full-review\n</pre>",
        "- /full-review",
        "Try /full-review",
        "/full-reviewer",
        "/analyze/this/path",
        "",
    ],
)
def test_a_command_that_is_quoted_or_only_mentioned_is_ignored(comment):
    assert find_command(comment) is None


def test_remember_takes_the_rest_of_the_comment_as_it_was_written():
    comment = "Right.\r\n/remember: Call `utc_now()`, *always*.\r\n\r\n```\r\nutc_now()\r\n```"
    assert find_command(comment) == ("remember", "Call `utc_now()`, *always*.\n\n```\nutc_now()\n```")
    assert find_command("/remember：时间要带时区") == ("remember", "时间要带时区")


def test_forget_takes_only_the_rest_of_its_line():
    assert find_command("/forget aware-datetimes\nIt no longer holds.") == ("forget", "aware-datetimes")


@pytest.mark.parametrize(
    ("comment", "command"),
    [
        ("@sakura review", ("review", "")),
        ("@Sakura-Reviewer[bot], pause.", ("pause", "")),
        ("@sakura /ask why?\nAnd how?", ("ask", "why?\nAnd how?")),
        ("/dismiss\u3000这是故意的", ("dismiss", "这是故意的")),
        ("@sakura review the locking", None),
        ("@otherbot /review", None),
        ("@dependabot rebase", None),
    ],
)
def test_a_command_may_follow_a_mention_of_us(comment, command):
    assert find_command(comment) == command


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("/reveiw", "review"), ("/hlep", "help"), ("/full_review", "full-review"), ("/analyse now", "analyze")],
)
def test_a_near_miss_names_its_command(typed, meant):
    assert find_near_miss(typed) == meant


def test_other_bots_commands_are_near_to_none():
    others = "retest lgtm approve assign hold close reopen rebase merge test describe improve preview reviewer ack"
    others += " reviewers remove release task hello resolve rerun format revert retry run gemini deploy cc backport"
    assert [name for name in others.split() if find_near_miss(f"/{name}")] == []


@pytest.mark.parametrize("comment", ["Why, @sakura?", "@SAKURA这是什么", "- **@sakura-reviewer** see", "ask @sakura."])
def test_a_mention_counts_anywhere_in_prose(comment):
    assert mentions(comment)


@pytest.mark.parametrize(
    "comment",
    ["> @sakura why?\n\nNo idea", "`@sakura`", "me@sakura.jp", "@sakura/core", "@sakura-chan", "x.com/@sakura"],
)
def test_a_quotation_an_address_or_another_name_is_no_mention(comment):
    assert not mentions(comment)
