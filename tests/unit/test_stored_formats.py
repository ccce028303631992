"""Whatever a release has stored, in the state store, in blobs or in markers on GitHub, goes on opening whole."""

import importlib
import json
import pkgutil
from pathlib import Path

import pytest

import sakura
from sakura.records import Stored
from sakura.review.threads.history import FindingMark
from sakura.text.markdown import read_marker

FILES = sorted((Path(__file__).parents[1] / "stored").glob("*.json"))
SAMPLES = {name: sample for file in FILES for name, sample in json.loads(file.read_text("utf-8")).items()}
MARKER = (
    "<!-- sakura:finding eJw9jkEKwjAQRa9SZh0EETcFN57BnYhEM40jaaYmU6GUglfxAl7A+4jHcNKFu/95nzczwh1TJo5QLw00"
    "FB1FD/UI5KCGNa4sGOisXLTZRTdoCxRxXmN0x3/JqCKSQXetvXLSoZAEhbDTfGJX0FZj7r3HLPPN2IdgoMWWk+L9wQAn8hSLhR0G"
    "nd96lmIRFhuqTfV5vL+vpwLFKKhvNjZkVC/36Yy5aKbpBxPdR5U= -->"
)


def stored_kinds(kind=Stored):
    for module in pkgutil.walk_packages(sakura.__path__, "sakura.") if kind is Stored else ():
        importlib.import_module(module.name)
    for child in kind.__subclasses__():
        if child.__module__.startswith("sakura."):
            yield child.__name__, child
            yield from stored_kinds(child)


@pytest.fixture(scope="module")
def kinds():
    return dict(stored_kinds())


def holds(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):  # in any order, since some are sets
        return len(new) == len(old) and all(any(holds(item, value) for item in new) for value in old)
    return new == old


def test_every_kind_of_stored_record_has_a_sample(kinds):
    assert sorted(kinds.keys() - SAMPLES.keys()) == []


@pytest.mark.parametrize("name", SAMPLES)
def test_a_record_of_version_1_opens_with_nothing_lost(kinds, name):
    record = kinds[name].model_validate_json(json.dumps(SAMPLES[name]))
    assert holds(json.loads(record.model_dump_json()), SAMPLES[name])


def test_a_marker_of_version_1_is_still_read():
    finding = read_marker(MARKER, "finding", FindingMark).finding
    assert (finding.id, finding.quote) == ("5e3a", "total = 总计")
