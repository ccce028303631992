"""Cleans up paths as people and models type them."""

import posixpath


def with_slashes(typed: str) -> str:
    """Return the path with forward slashes and no leading `./`. `..` and a leading `/` stay, to be refused."""
    return typed.strip().replace("\\", "/").removeprefix("./")


def clean_path(typed: str) -> str:
    """Return the path as git spells it. The root is the empty string, and a path outside it starts with `..`."""
    path = posixpath.normpath(with_slashes(typed).lstrip("/"))
    return "" if path == "." else path
