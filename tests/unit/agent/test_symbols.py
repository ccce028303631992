import pytest

from sakura.agent.reading import reading_tools
from sakura.ports.snapshots import HeldSnapshot
from tests.scenarios.graphs import WatchedSnapshot

FILES = {
    "shop/cart.py": "class Cart:\n    # In cents.\n    def total(self):\n        return 1\n\n    def add(self): ...\n",
    "shop/bill.py": "class Bill:\n    def total(self):\n        return 2\n",
    "shop/till.py": "from a import total\n\ndef pay(cart):\n  # total\n  log('total')\n  return cart.total()\n",
    "tests/test_till.py": "def test_it():\n    assert Cart().total() == subtotal\n",
    "secret.py": "def total():\n    total()\n",
}


async def use(files, tool, **arguments):
    snapshot = HeldSnapshot(files) if isinstance(files, dict) else files
    found = next(each for each in reading_tools(snapshot, hidden=lambda path: path == "secret.py") if each.name == tool)
    return await found.run(found.arguments(**arguments))


@pytest.mark.parametrize(
    "arguments", [{"name": "Cart.total"}, {"name": "Cart#total()"}, {"name": "total", "path": "cart.py"}]
)
async def test_a_definition_is_read_whole_with_its_comment(arguments):
    assert await use(FILES, "read_symbol", **arguments) == (
        "shop/cart.py, lines 3-4: Cart.total\n2     # In cents.\n3     def total(self):\n4         return 1"
    )


async def test_a_name_that_several_files_define_gives_each_but_the_hidden():
    shown = await use(FILES, "read_symbol", name="total", path="shop/till.py")
    assert "return 1" in shown and "return 2" in shown and "shop/till.py does not define it" in shown
    assert "secret" not in shown
    assert "No definition of nothing" in await use(FILES, "read_symbol", name="nothing")


async def test_a_long_class_is_given_by_its_members_and_a_long_function_in_pages():
    body = "        x = 1\n" * 400
    files = {"a.py": f"class Big:\n    def one(self):\n{body}    def two(self): ...\n"}
    assert (await use(files, "read_symbol", name="Big")).splitlines()[1:4] == [
        "1 class Big:",
        "2     def one(self):",
        "403     def two(self): ...",
    ]
    assert (await use(files, "read_symbol", name="one")).endswith("start_line=302.]")


async def test_references_are_uses_in_code_each_with_the_definition_around_it():
    assert (await use(FILES, "find_references", name="total")).splitlines() == [
        "shop/bill.py:2 defines it: def total(self):",
        "shop/cart.py:3 defines it: def total(self):",
        "shop/till.py:6 in pay: return cart.total()",
        "tests/test_till.py:2 in test_it: assert Cart().total() == subtotal",
    ]


async def test_references_say_what_they_left_out():
    files = {f"f{number:03}.py": "total()\n" * 10 for number in range(150)}
    found = await use(files, "find_references", name="total")
    assert found.count(": total()") == 40 and "[4 more, from line 7]" in found and "143 more files" in found
    assert "Only 100 of 150 files" in await use(WatchedSnapshot(files, whole=False), "find_references", name="total")
