import ast
import tomllib
from pathlib import Path
from string import Formatter

import sakura
from sakura.text.translation import Speaker, catalogue

SOURCE = Path(sakura.__file__).parent


def said():
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            named = isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", "")) == "say"
            if named and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_fixed_string_has_a_chinese_translation():
    assert sorted(set(said()) - catalogue("zh-CN").keys()) == []


def test_no_translation_is_left_over():
    assert sorted(catalogue("zh-CN").keys() - set(said())) == []


def test_a_translation_has_the_same_fields_as_its_english():
    assert [english for english, text in catalogue("zh-CN").items() if fields(english) != fields(text)] == []


def test_two_parts_of_the_catalogue_never_disagree():
    parts = [tomllib.loads(file.read_text("utf-8")) for file in (SOURCE / "locales/zh-CN").iterdir()]
    assert [key for part in parts for key, text in part.items() if catalogue("zh-CN")[key] != text] == []


def test_chinese_is_known_by_several_names_and_other_languages_fall_back_to_english():
    assert Speaker("zh_cn")("No findings") == Speaker("Chinese")("No findings") == "未发现问题"
    assert Speaker("fr")("and {count} more", count=2) == "and 2 more"
