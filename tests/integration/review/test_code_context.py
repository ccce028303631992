import re

import pytest

from tests.fakes.model import call, script
from tests.scenarios.reviewer import submit

FILLER = "".join(f"    step_{number} = {number}\n" for number in range(30))
FILES = {
    "prices.py": f"def net_price(item):\n{FILLER}    return item.price\n\n\ndef old_rate():\n    return 1\n",
    "taxes.py": "def unused():\n    pass\n\n\ndef tax_for(item, country):\n    return None\n",
    "orders.py": "import prices\n\n\ndef place(item):\n    return prices.net_price(item)\n",
    "report.py": "import prices\n\n\ndef rates():\n    # net_price is not called\n    return prices.old_rate()\n",
    "idle.py": "import prices\n",
}
CHANGE = {"prices.py": f"def net_price(item, country):\n{FILLER}    return item.price + tax_for(item)\n"}


async def prompt_for(shop, files, change):
    shop.repo = shop.github.repo("acme/shop", files)
    await shop.review(shop.repo.open_pull(change), post=False)
    return shop.asked("review")[0].prompt


def related(prompt):
    return prompt.partition("<related>\n")[2].partition("\n</related>")[0]


async def test_the_model_sees_the_whole_function_who_calls_it_and_what_it_calls(shop):
    prompt = await prompt_for(shop, FILES, CHANGE)
    assert prompt.count("step_15 = 15") == 1
    assert related(prompt).splitlines() == [
        "--- report.py: uses old_rate (removed)",
        "4 def rates():",
        "5     # net_price is not called",
        "6     return prices.old_rate()",
        "--- orders.py: uses net_price (signature changed)",
        "4 def place(item):",
        "5     return prices.net_price(item)",
        "--- taxes.py: defines tax_for",
        "5 def tax_for(item, country):",
        "6     return None",
    ]


@pytest.mark.parametrize(
    ("suffix", "definition"),
    [
        ("ts", "export function NAME(a) {\n  return BODY\n}\n"),
        ("go", "package shop\nfunc NAME(a int) int {\n\treturn BODY\n}\n"),
        ("java", "class A {\n  static int NAME(int a) {\n    return BODY;\n  }\n}\n"),
        ("rb", "def NAME(a)\n  BODY\nend\n"),
        ("rs", "pub fn NAME(a: u8) -> u8 {\n    BODY\n}\n"),
        ("c", "int NAME(int a) {\n  return BODY;\n}\n"),
    ],
)
async def test_callers_and_callees_are_found_in_other_languages(shop, suffix, definition):
    def code(name, body):
        return definition.replace("NAME", name).replace("BODY", body)

    files = {f"a.{suffix}": code("netPrice", "1"), f"b.{suffix}": code("placeOrder", "netPrice(1)")}
    files[f"c.{suffix}"] = code("taxForItem", "2")
    shown = related(await prompt_for(shop, files, {f"a.{suffix}": code("netPrice", "taxForItem(a)")}))
    assert sorted(re.findall(r"^--- (.+)", shown, re.MULTILINE)) == [
        f"b.{suffix}: uses netPrice (changed)",
        f"c.{suffix}: defines taxForItem",
    ]


async def test_a_common_name_is_followed_only_into_files_that_are_linked(shop):
    files = {
        "store.py": "class Store:\n    def get(self):\n        return 1\n",
        "user.py": "import store\n\ndef load(s):\n    return s.get()\n",
        "stranger.py": "def load(d):\n    return d.get()\n\ndef pop():\n    pass\n",
    }
    shown = related(await prompt_for(shop, files, {"store.py": files["store.py"].replace("1", "self.items.pop()")}))
    assert "user.py" in shown and "stranger.py" not in shown


async def test_a_change_of_many_files_still_shows_whole_functions_within_a_budget(shop):
    files = {f"m{number}.py": f"def f{number}():\n{FILLER}    return 1\n" for number in range(40)}
    prompt = await prompt_for(shop, files, {path: text.replace("return 1", "return 2") for path, text in files.items()})
    assert prompt.count("1 def f") == 40
    assert 5 < prompt.count("step_0 ") < 40


async def test_a_quick_review_is_sent_no_related_code(shop):
    shop.settings["review_effort"] = "quick"
    assert not related(await prompt_for(shop, FILES, CHANGE))


async def test_the_model_can_read_the_base_and_is_offered_memory_tools_only_where_there_is_memory(shop):
    shop.answers(review=script(call("read_file", path="prices.py", base=True, start_line=35), submit()))
    await prompt_for(shop, FILES, CHANGE)
    asked = shop.asked("review")[-1]
    assert "35 def old_rate():" in asked.results[0]
    assert not [name for name in asked.tools if "sakura" in name or "docs" in name]
    await prompt_for(shop, FILES | {".sakura/rules/money.md": "Use cents."}, CHANGE)
    assert {"search_project_docs", "read_sakura_docs"} <= shop.asked("review")[0].tools.keys()
    assert "read_sakura_memory" not in shop.asked("review")[0].tools
