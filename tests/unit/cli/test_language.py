"""With zh-CN, what a command says is Chinese. The source is searched for messages that would stay English."""

import ast
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import sakura
from sakura.cli.main import main
from sakura.settings.keys import UnknownKey, find_key
from sakura.text.phrases import phrases, translated
from tests.fakes.model import FakeModel, error
from tests.scenarios.repos import Repo

SOURCE = Path(sakura.__file__).parent
ERRORS = re.compile(
    r"(Input|Forge|Sakura)Error|\w+Failed|No(Git|Stack)|Conflict|TooComplex|Denied|NotFound|Unavailable"
)
NOT_IN_A_TERMINAL = ("admin/", "aws/", "hosts/cloud", "hosts/lambdas", "cli/mcp_server", "cli/sarif", "cli/main")
NOT_MESSAGES = {"say", "option", "argument", "compile", "fullmatch", "counted"}
NAMES = {"summary model", "dead letters", "low confidence", "memory job"}
NOT_SHOWN = (
    "does not exist",
    "even when asked again",
    "This tests a second turn",
    "Open the address",
    "Thank you.",
    "You are invited",
)
"""What is looked for in other text, said to a model, or put in a page or an email."""
FILLED_IN = {
    "7 is in 7.7": "kim@example.com is in admins.",
    "7 That is room for 7.": "That is room for 2 such reviews.",
    "It answers, and holds 7 of 7.": "It answers, and holds 1 passage of 2 repositories.",
    "The App's key, the webhook secret and 7 are stored.": (
        "The App's key, the webhook secret and 1 model account are stored."
    ),
    "7 arrived. The last: 7.": "2 recent webhooks arrived. The last: 7.",
    "It reviewed a sample through 7, and 7 its bug, for 7 tokens at 7.": (
        "It reviewed a sample through 7, and found its bug, for 7 tokens at 7."
    ),
}
"""Messages whose fields hold words, as they are shown."""
CODE = re.compile(r"`[^`]*`|^\s*(bold|sakura|gh|export|from|def|uses:) .*|\{[^}]*\}", re.DOTALL)


def is_english(text):
    return bool(re.search(r"(?<![\w./-])[A-Za-z][a-z]+ [a-z]{2,}(?![\w/=-])", CODE.sub("", text)))


def messages(node, wanted):
    """Yield the strings under a node, with a number for what an f-string fills in. `wanted`: all, not only errors."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Call):
        name = getattr(node.func, "id", getattr(node.func, "attr", ""))
        if name in NOT_MESSAGES:
            return
        wanted = wanted or bool(ERRORS.fullmatch(name)) or name == "progress"
    if wanted and isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "7" for part in node.values)
        for part in node.values:
            yield from messages(part, wanted) if isinstance(part, ast.FormattedValue) else ()
    elif wanted and isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from messages(child, wanted)


def test_every_message_that_can_reach_a_terminal_is_translated():
    left = []
    for file in SOURCE.rglob("*.py"):
        name = file.relative_to(SOURCE).as_posix()
        found = messages(ast.parse(file.read_text("utf-8")), name.startswith(("cli/", "setup/")))
        if not name.startswith(NOT_IN_A_TERMINAL):
            shown = (
                FILLED_IN.get(text, text) for text in found if text not in NAMES and not text.startswith(NOT_SHOWN)
            )
            left += [f"{name}: {text}" for text in shown if is_english(translated(text, "zh-CN"))]
    assert left == []


def test_every_phrase_is_found_in_its_own_words_and_uses_only_its_own_fields():
    for phrase in phrases("zh-CN"):
        assert re.search("[一-龥]", translated(re.sub(r"{\w*}", "7", phrase.removeprefix("^")), "zh-CN")), phrase


def test_an_unknown_key_gets_a_hint_only_when_one_is_near():
    for key, hint in (("fail_om", "nearest is fail_on"), ("comit_mode", "memory.commit_mode"), ("colour", "lists the")):
        with pytest.raises(UnknownKey, match=hint):
            find_key(key)


def test_a_path_or_a_name_in_a_message_stays_as_it_is():
    assert translated("Checking/{a}\\1 is not a folder", "zh-CN") == "Checking/{a}\\1 不是目录"
    assert translated("a is not a folder", "en") == translated("a is not a folder", "fr") == "a is not a folder"


@pytest.fixture
def run(tmp_path, monkeypatch):
    repo = Repo.create(tmp_path, {".sakura/config.yml": "output_language: zh-CN\n", "lib/a.py": "a = 1\n"})
    repo.write({"lib/a.py": "a = 2\n"})
    monkeypatch.chdir(tmp_path / "lib")

    def run(line, **variables):
        said = CliRunner().invoke(main, line, env=variables, catch_exceptions=False, prog_name="sakura").output
        words = re.sub("|".join([*NAMES, "git version"]), "", said)
        assert re.search("[一-龥]", said) and not any(map(is_english, words.splitlines())), f"{line}: {said}"

    return run


def test_the_commands_speak_the_repositorys_language(run):
    for line in (
        *("findings", "review", "check", "fix", "dismiss 0", "ask 为什么", "config", "doctor --local", "search 价格"),
        *("memory list", "memory add 价格用整数。", "memory list", "memory stats", "memory tidy", "memory onboard"),
        *("memory forget x", "memory add x --confidence 7", "memory clear", "memory init", "memory consolidate"),
        *("memory export --to claude", "memory backfill a/b", "eval x", "event", "setup --force", "setup --actions"),
        *("review --base x", "review x", "review --set fail_on=x", "review --set x=1", "review --pr a/b#1"),
        *("reveiw", "review --stagd", "dismiss", "review --format x", "memory export", "review -C x", "fix --set"),
    ):
        run(line)


def test_a_models_failure_is_told_in_it(run):
    with FakeModel(lambda asked: error(401, "无效")) as model:
        for line in ("review", "ask 为什么", "doctor --local"):
            run(line, OPENAI_BASE_URL=model.url, OPENAI_API_KEY="test", SAKURA_MODEL="fake")
