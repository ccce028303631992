import pytest

from tests.scenarios.graphs import imports_of, links_of

SHOP = dict.fromkeys(
    [
        "src/shop/__init__.py",
        "src/shop/cart.py",
        "src/shop/json.py",
        "src/shop/pay/__init__.py",
        "src/shop/pay/card.py",
    ],
    "",
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import shop.cart as c, os", ["cart"]),
        ("from shop import cart, VERSION", ["cart", "__init__"]),
        ("from shop.pay.card import charge", ["pay/card"]),
        ("from shop.pay import *", ["pay/__init__"]),
        ("from . import card", ["pay/card"]),
        ("from..import cart", ["cart"]),
        ("from ..cart import (\n    a,  # from .. import json)\n    b,\n)", ["cart"]),
        ("from shop import (\n\n    cart as c,  # the (old) one\n\njson)", ["cart", "json"]),
        ("from shop \\\n    import cart, \\\n    json", ["cart", "json"]),
        ("def f():\n    if x: import shop.cart; import shop.json", ["cart", "json"]),
        ("import json\nimport cart", []),
        ("import shop._speedups", []),
        ("from ......... import cart", []),
        ("# import shop.cart\nx = 'import shop.cart'\ny = f'''\nimport shop.cart\n'''", []),
        ('"""Usage:\n\nimport shop.cart\n\nclass A: ...\n"""', []),
        ("import shop.cart\ndef broken(:\n    x = (\nimport shop.json", ["cart", "json"]),
        ("s = '文档🌸'  # é\nimport shop.cart", ["cart"]),
    ],
)
async def test_a_statement_leads_where_the_interpreter_would_go(source, expected):
    found = await imports_of("src/shop/pay/new.py", SHOP | {"src/shop/pay/new.py": source})
    assert found == {f"src/shop/{name}.py" for name in expected}


async def test_a_script_imports_its_neighbours_and_a_folder_needs_no_init_file():
    files = {"tools/run.py": "import steps\nfrom app.db import models", "tools/steps.py": "", "app/db/models.py": ""}
    assert await imports_of("tools/run.py", files) == {"tools/steps.py", "app/db/models.py"}


async def test_each_service_of_a_monorepo_gets_its_own_package_and_the_shared_one():
    files = {f"{service}/app/{name}.py": "" for service in "ab" for name in ("__init__", "db")}
    files |= {"b/tests/test_db.py": "import app.db, acme.log", "libs/log/code/acme/log.py": ""}
    files["libs/log/pyproject.toml"] = '[tool.setuptools.packages.find]\nwhere = ["code"]'
    assert await imports_of("b/tests/test_db.py", files) == {"b/app/db.py", "libs/log/code/acme/log.py"}


async def test_a_fixture_named_like_a_library_serves_only_the_tests():
    files = {"main.py": "import requests", "tests/a.py": "import requests", "tests/apps/requests/__init__.py": ""}
    assert await links_of(files) == ({"tests/a.py > tests/apps/requests/__init__.py"}, set())


async def test_a_package_hides_a_module_and_code_hides_its_stub():
    files = dict.fromkeys(["a.py", "a/__init__.py", "b.py", "b.pyi", "c.pyi"], "") | {"main.py": "import a, b, c"}
    assert await imports_of("main.py", files) == {"a/__init__.py", "b.py", "c.pyi"}


async def test_an_import_by_name_at_run_time_is_a_reference():
    files = {"main.py": "import importlib\nimportlib.import_module('plugin')", "plugin.py": ""}
    assert await links_of(files) == (set(), {"main.py > plugin.py"})
