from datetime import date

import pytest

from sakura.learning.reflection import Experience, name_reflection, placed
from sakura.ports.snapshots import HeldSnapshot

FIRST = "2026-04-20_PR187_cd02e2e.md"


@pytest.mark.parametrize(
    ("fields", "taken", "name"),
    [
        ({}, [], FIRST),
        ({}, [FIRST], "2026-04-20_PR187_cd02e2e_2.md"),
        ({}, ["2026-04-19_PR18_aaaaaaa.md"], FIRST),
        ({"incremental": True}, [], "2026-04-20_PR187_incr1_cd02e2e.md"),
        ({}, ["2026-04-19_PR187_incr1_aaaaaaa.md"], "2026-04-20_PR187_incr2_cd02e2e.md"),
        ({"full": True}, ["2026-04-19_PR187_aaaaaaa.md"], FIRST),
        ({"kind": "ISSUE", "number": 42}, [], "2026-04-20_ISSUE42_cd02e2e.md"),
        ({"number": 0}, ["2026-04-19_PR0_aaaaaaa.md"], "2026-04-20_PR0_cd02e2e.md"),
    ],
)
def test_a_reflection_is_named_for_its_day_subject_and_commit(fields, taken, name):
    experience = Experience(**{"source": "r", "kind": "PR", "number": 187, "head": "cd02e2e9", "outcome": ""} | fields)
    paths = {f".sakura/memory/{each}" for each in taken}
    assert name_reflection(experience, date(2026, 4, 20), paths) == f".sakura/memory/{name}"


def test_a_waiting_reflection_never_replaces_a_file_nor_goes_in_twice():
    snapshot = HeldSnapshot({".sakura/memory/a.md": "someone else's", ".sakura/memory/b.md": "ours"})
    waiting = {".sakura/memory/a.md": "new", ".sakura/memory/b.md": "ours"}
    assert placed(waiting, snapshot) == {".sakura/memory/a_2.md": "new"}
