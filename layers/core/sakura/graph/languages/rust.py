"""Rust: `mod` leads to the module's file, and `use` to the file of the last module on its path."""

import re
from collections.abc import Iterator, Mapping

from sakura.graph.code import bare, tight, written
from sakura.graph.languages.cargo import read_crates
from sakura.graph.languages.rust_modules import ModuleTree
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Outline, Resolve, names, once

MAX_NESTING = 32

_TOKEN = re.compile(
    r"""(?P<brace>[{}])
    |(?<![\w$])(?:
        mod\s++(?P<module>\w++)\s*+(?P<body>[;{])
        |use\b(?P<tree>(?:[\w:{},*$]|\s(?!\s*+(?:pub|use|mod|fn|impl|struct)\b)\s*+)++)
        |extern\s++crate\s++(?P<crate>\w++)(?:\s++as\s++(?P<alias>\w++))?
        |include(?:_str|_bytes)?!\s*+\(\s*+"(?P<included>[ ]++)"
        |path\s*+=\s*+"(?P<attribute>[ ]++)"\s*+(?P<conditional>\))?\s*+\]
        |(?<!::)(?P<path>\w++(?:::\w++)++)
    )""",
    re.VERBOSE,
)
_TREE_TOKEN = re.compile(r"[{},]|[^{},]+")


def outline(text: str, grammar: str) -> Outline:
    """Outline a Rust file. An import is `kind scope name detail`; the scope is the inline modules around it."""
    code = bare(text, grammar).replace("$crate", " crate").replace("r#", "  ")
    imports, uses = [], []
    scopes = [""]
    places: list[str] = []
    for token in _TOKEN.finditer(code):
        scope = scopes[-1]
        if token["brace"] == "{":
            scopes.append(scope)
        elif token["brace"]:
            del scopes[max(len(scopes) - 1, 1) :]
        elif token["attribute"]:
            places += [written(text, token, "attribute"), *([""] if token["conditional"] else [])]
        elif name := token["module"]:
            kind = "mod" if token["body"] == ";" else "inline"
            imports += [f"{kind} {scope} {name} {place}" for place in places or [""]]
            places = []
            if kind == "inline":
                scopes.append(f"{scope}/{name}".lstrip("/") if scope.count("/") < MAX_NESTING else scope)
        elif token["tree"]:
            imports += [f"use {scope} {name} {path}" for name, path in _leaves(token["tree"])]
        elif token["crate"]:
            crate = "crate" if token["crate"] == "self" else f"::{token['crate']}"
            imports.append(f"use {scope} {token['alias'] or token['crate']} {crate}")
        elif token["included"]:
            imports.append(f"include {scope} _ {written(text, token, 'included')}")
        elif token["path"][0].islower():
            uses.append(f"{scope},{token['path']}")
    return Outline(once(imports), uses=names(uses))


def _leaves(tree: str) -> Iterator[tuple[str, str]]:
    """Each name that `a::{b, c::{self, d as e}, f::*}` brings into scope, with its whole path."""
    prefixes = [""]
    pending = ""
    for token in [*_TREE_TOKEN.findall(tree), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + tight(pending) if len(prefixes) < MAX_NESTING else "")
        elif token in (",", "}") and pending.strip():
            path, _, alias = " ".join(pending.split()).partition(" as ")
            path = (prefixes[-1] + tight(path)).removesuffix("::self")
            yield tight(alias) or path.rpartition("::")[2], path
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        pending = "" if token in ("{", "}", ",") else token


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    return ModuleTree(outlines, manifests.files, await read_crates(manifests)).resolve
