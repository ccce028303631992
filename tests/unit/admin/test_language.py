import json
import re
from pathlib import Path

import sakura.admin
from sakura.jobs.table import JOBS
from sakura.settings.keys import all_keys, model_keys

STATIC = Path(sakura.admin.__file__).parent / "static"
CHINESE = json.loads((STATIC / "zh-CN.json").read_text("utf-8"))
HELP = {key.field.description for key in (*all_keys(), *model_keys("any"))}
SAID = {text for file in STATIC.rglob("*.js") for text in re.findall(r'\bt\(\s*"([^"]+)"', file.read_text("utf-8"))}


def test_every_setting_has_its_help_in_chinese():
    assert HELP - CHINESE.keys() == set()


def test_everything_that_the_page_says_has_a_translation_and_none_is_left_over():
    assert CHINESE.keys() - HELP == SAID - HELP


def test_a_translation_has_the_same_fields_as_its_english():
    for english, chinese in CHINESE.items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese)), english


def test_every_kind_of_job_has_a_name_on_the_page():
    kinds = (STATIC / "words.js").read_text("utf-8").partition("KINDS = {")[2].partition("};")[0]
    assert JOBS.keys() - set(re.findall(r"(\w+):", kinds)) == set()
