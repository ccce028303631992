import pytest

from sakura.ports.snapshots import HeldSnapshot
from sakura.settings.layers import Layers


@pytest.mark.parametrize("typed", ['{"a": {"b.c": false}, "d": null}', "{a: {b.c: false}, d: null}"])
def test_extra_body_is_one_value_however_deep(typed):
    resolved = Layers.from_environment(
        [f"extra_body={typed}", f"models.gpt-5.4.Extra-Body={typed}"]
    ).without_repository()
    assert (
        resolved.settings.extra_body
        == resolved.settings.models["gpt-5.4"].extra_body
        == {"a": {"b.c": False}, "d": None}
    )
    assert not resolved.warnings


async def test_a_repository_may_set_the_effort_but_no_extra_body():
    config = "reasoning_effort: High\nextra_body: {model: dear}\nmodels:\n  m:\n    extra_body:\n      store: true\n"
    settings, _, warnings = await Layers().resolve(HeldSnapshot({".sakura/config.yml": config}))
    assert (settings.reasoning_effort, settings.extra_body, settings.models) == ("high", None, {})
    assert len(warnings) == 2 and all("cannot set" in warning for warning in warnings)
