import json

import pytest

from sakura.change.diff import FileDiff
from sakura.change.lock_formats import Pin, lock_format, read_pins
from sakura.change.updates import moves, with_moves
from sakura.ports.snapshots import HeldSnapshot
from sakura.review.dependents import importers

NPM = {"version": "1.2.3", "resolved": "https://registry.npmjs.org/@a/b/-/b-1.2.3.tgz", "integrity": "sha512-x"}
PACKAGE = '[[package]]\nname = "{}"\nversion = "1.2.3"\n{}\n'


def pins(path, text):
    return read_pins(lock_format(path), text)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package-lock.json", json.dumps({"packages": {"": NPM, "web": NPM, "node_modules/c/node_modules/@a/b": NPM}})),
        ("package-lock.json", json.dumps({"dependencies": {"c": {"dependencies": {"@a/b": NPM}}}})),
        ("pnpm-lock.yaml", "packages:\n  /@a/b/1.2.3_react@18.0.0:\n    dev: false\n"),
        ("pnpm-lock.yaml", "packages:\n  /@a/b@1.2.3(react@18.0.0):\n    resolution: {integrity: x}\n"),
        ("web/pnpm-lock.yaml", "packages:\n  '@a/b@1.2.3': {cpu: [x64]}\nsnapshots:\n  'c@2.0.0': {}\n"),
        ("yarn.lock", f'# v1\n\n"@a/b@^1.0.0", "@a/b@^1.2":\n  version "1.2.3"\n  resolved "{NPM["resolved"]}#f"\n'),
        (
            "yarn.lock",
            '__metadata:\n  version: 8\n\n"@a/b@npm:^1":\n  version: 1.2.3\n  resolution: "@a/b@npm:1.2.3"\n\n'
            '"web@workspace:.":\n  version: 0.0.0-use.local\n',
        ),
        (
            "uv.lock",
            PACKAGE.format("@a/b", 'source = { registry = "https://pypi.org/simple" }')
            + PACKAGE.format("shop", 'source = { editable = "." }'),
        ),
        ("poetry.lock", PACKAGE.format("@a/b", "") + '[metadata]\ncontent-hash = "f"\n'),
        (
            "Cargo.lock",
            PACKAGE.format("@a/b", 'source = "registry+https://github.com/rust-lang/crates.io-index"')
            + PACKAGE.format("shop", ""),
        ),
        ("go.sum", "@a/b 1.2.3 h1:x=\n@a/b 1.2.3/go.mod h1:y=\nc v1.0.0/go.mod h1:z=\n"),
    ],
)
def test_each_format_gives_its_packages_and_not_the_project_itself(path, text, ending):
    assert pins(path, text.replace("\n", ending)) == {Pin("@a/b", "1.2.3")}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package-lock.json", "<<<<<<< HEAD"),
        ("package-lock.json", '{"packages": {"node_modules/a": 1}}'),
        pytest.param("package-lock.json", "[" * 100_000, id="deep JSON"),
        pytest.param("pnpm-lock.yaml", "[" * 100_000, id="deep YAML"),
        ("uv.lock", "package = 3"),
        ("go.sum", "one"),
    ],
)
def test_a_broken_lock_file_gives_nothing(path, text):
    assert pins(path, text) is None


def test_an_unusual_source_is_named_without_its_credentials():
    package = NPM | {"resolved": "https://me:hunter2@npm.example/@a/b/-/b-1.2.3.tgz"}
    lock = json.dumps({"packages": {"node_modules/@a/b": package}})
    assert pins("package-lock.json", lock) == {Pin("@a/b", "1.2.3 from npm.example")}


def test_the_riskiest_moves_come_first():
    old = {"same": "1.0", "patch": "1.9.0", "major": "1.0", "early": "0.1.0", "back": "2.1", "gone": "1", "swap": "1"}
    new = {"same": "1.0", "patch": "1.10.0", "major": "2.0", "early": "0.2.0", "back": "2.0", "swap": "1 from x.io"}
    moved = moves({Pin(*pin) for pin in old.items()}, {Pin(*pin) for pin in new.items()} | {Pin("same", "3.0")})
    assert [(move.name, move.note) for move in moved] == [
        ("swap", "other source"),
        ("back", "downgrade"),
        ("early", "major"),
        ("major", "major"),
        ("patch", ""),
        ("gone", "removed"),
        ("same", "one more version"),
    ]


@pytest.mark.parametrize(
    ("lock", "package", "path", "uses", "others"),
    [
        ("yarn.lock", "@a/b", "x.ts", "import {\n c } from '@a/b/sub'", "require('@a/bc'); import './@a/b'"),
        ("uv.lock", "PyYAML", "x.py", "\n    import yaml", "import yamlish\n# import yaml"),
        ("uv.lock", "google-cloud-storage", "x.py", "\nfrom google.cloud import storage", "from google import auth"),
        ("Cargo.lock", "serde-json", "x.rs", "\nlet v = serde_json::json!(1);", "use crate::serde_json::x;"),
        ("go.sum", "x.io/a", "x.go", 'import (\n\tb "x.io/a/b"\n)', 'import "x.io/ab"'),
    ],
)
async def test_the_code_that_imports_a_moved_package_is_found(lock, package, path, uses, others):
    diff = FileDiff(path=f"app/{lock}", status="modified", moved=moves({Pin(package, "1")}, {Pin(package, "2")}))
    files = {
        f"app/{path}": uses,
        f"app/other{path}": others,
        f"elsewhere/{path}": uses,
        f"app/node_modules/{path}": uses,
    }
    assert list((await importers(diff, HeldSnapshot(files))).values()) == [[f"app/{path}:2"]]


@pytest.mark.parametrize("before", [{}, {"go.sum": "a v1 h1:other="}, {"go.sum": "broken"}])
async def test_a_lock_file_that_is_new_or_broken_or_moves_nothing_stays_skipped(before):
    diff = FileDiff(path="go.sum", status="modified", skipped="lock file")
    assert await with_moves(diff, HeldSnapshot(before), HeldSnapshot({"go.sum": "a v1 h1:x="})) == diff
