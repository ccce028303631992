import ast
from collections import defaultdict
from pathlib import Path

import sakura


def type_names(source):
    """The public classes and type aliases that a module defines."""
    for node in ast.parse(source).body:
        match node:
            case (
                ast.ClassDef(name=name)
                | ast.TypeAlias(name=ast.Name(id=name))
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ) if name[0].isupper() and (isinstance(node, ast.ClassDef) or not name.isupper()):
                yield name


def test_classes_and_aliases_count_as_types_and_constants_do_not():
    source = "class URL: ...\nclass _Own: ...\ntype Row = int\nKind = Literal['a']\nLIMIT = 1\nname = 2"
    assert list(type_names(source)) == ["URL", "Row", "Kind"]


def test_no_exported_type_name_is_defined_twice():
    package, homes = Path(sakura.__file__).parent, defaultdict(list)
    for file in package.rglob("*.py"):
        for name in type_names(file.read_bytes()):
            homes[name].append(file.relative_to(package).as_posix())
    assert "Settings" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
