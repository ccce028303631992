"""What the last release offered is still offered. See surface.py."""

from pathlib import Path

import click
import pytest

from tests.released.surface import arguments, broken_promises, commands, signature, surface, template

HERE = Path(__file__).parent


def test_all_that_was_released_is_still_there_and_needs_nothing_new():
    released = set((HERE / "surface.txt").read_text("utf-8").splitlines())
    assert broken_promises(released, surface(HERE.parents[1] / "template.yaml")) == []


def command(_, needed=(), optional=()):
    options = [click.Option([f"--{name}"], required=name in needed) for name in (*needed, *optional)]
    return commands(click.Command("add", params=options))


def method(_, needed=(), optional=()):
    return signature("client add", eval(f"lambda {', '.join([*needed, *(f'{name}=0' for name in optional)])}: 0"))


def tool(_, needed=(), optional=()):
    return arguments("tool add", {"properties": {name: {} for name in (*needed, *optional)}, "required": needed})


def stack(folder, needed=(), optional=()):
    parameters = {name: {"Type": "String"} for name in needed}
    parameters |= {name: {"Type": "String", "Default": ""} for name in optional}
    (folder / "template.yaml").write_text(str({"Parameters": parameters, "Outputs": {}, "Resources": {}}))
    return template(folder / "template.yaml")


@pytest.mark.parametrize("kind", [command, method, tool, stack])
@pytest.mark.parametrize(
    ("needed", "optional", "breaks"),
    [
        pytest.param("a", "bc", False, id="an addition"),
        pytest.param("", "ab", False, id="no longer required"),
        pytest.param("a", "", True, id="a removal"),
        pytest.param("a", "c", True, id="a renaming"),
        pytest.param("ac", "b", True, id="a new required argument"),
        pytest.param("ab", "", True, id="an argument made required"),
    ],
)
def test_only_a_change_that_would_break_a_caller_fails(tmp_path, kind, needed, optional, breaks):
    released = set(kind(tmp_path, "a", "b"))
    assert bool(broken_promises(released, set(kind(tmp_path, needed, optional)))) == breaks
