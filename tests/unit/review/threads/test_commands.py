import pytest

from sakura.review.threads.commands import find_command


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
