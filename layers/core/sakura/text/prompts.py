"""Fills in prompts, which are Jinja files in a `prompts` folder beside the code that uses them."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined


def data(text: object, tag: str) -> str:
    """Set other people's text apart from our instructions, in a tag that the text cannot close."""
    inside = re.sub(rf"<(?=\s*/\s*{re.escape(tag)}\b)", "&lt;", str(text).strip("\n"), flags=re.IGNORECASE)
    return f"<{tag}>\n{inside}\n</{tag}>"


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data"] = data
    return environment


def render(package: str, name: str, /, **values: object) -> str:
    return _environment(package).get_template(name).render(values).strip()


def instructions(package: str, name: str, language: str, /, **values: object) -> str:
    """A system prompt, which ends by naming the language to answer in."""
    return (
        f"{render(package, name, **values)}\n\n"
        f"Write everything that people will read in this language: {language}. "
        "Keep code, paths, names and quotes as they are."
    )
