"""The lines of an entry's header, kept as people typed them so that a rewrite loses nothing of theirs."""

import re
from contextlib import suppress

import yaml

from sakura.errors import InputError
from sakura.text.yaml import load_yaml

_QUOTED_OR_COMMENT = re.compile(
    r"""(?<![^\s\[{,])(?P<quoted>'[^'\n]*'|"[^"\n]*")|(?:^|\n|(?<![ \t])[ \t]+)#[^\n\x85\u2028\u2029]*"""
)


def blocks_of(header: str) -> dict[str, str]:
    """Each key's lines, by the key as it was typed. Under "", the comments before the first."""
    opening, *blocks = re.split(r"(?m)^(?=[^\s#-])", header)
    return {"": opening} | {block.partition(":")[0]: block for block in blocks}


def comments_in(block: str) -> str:
    """The comments in a key's lines. Only what can go without changing the value counts: in text, a # is text."""
    comments = "".join(found[0] for found in _QUOTED_OR_COMMENT.finditer(block) if not found["quoted"])
    with suppress(InputError):
        if comments and load_yaml(_QUOTED_OR_COMMENT.sub(r"\g<quoted>", block)) == load_yaml(block):
            return comments
    return ""


def as_written(fields: dict[object, object], blocks: dict[str, str]) -> dict[str, str]:
    """Each field's lines as typed.

    Writing them anew would turn `1.10` into `1.1`, `NO` into `false`, and drop comments.
    """
    written = {str(key): format_field(key, value) for key, value in fields.items()}
    for key, value in fields.items():
        # Lines that do not stand on their own, such as an alias, are written out in full instead.
        with suppress(KeyError, InputError):
            if load_yaml(blocks[str(key)]) == {key: value}:
                written[str(key)] = blocks[str(key)]
    return written


def format_field(key: object, value: object) -> str:
    if key in ("created_at", "updated_at"):
        return f"{key}: {value}\n"
    flow = None if isinstance(value, list | dict) else False
    return yaml.safe_dump({key: value}, default_flow_style=flow, allow_unicode=True, sort_keys=False, width=10**6)
