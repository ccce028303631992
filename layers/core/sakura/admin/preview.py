"""Markdown as HTML that is safe to show: no HTML of the author's, no image, and links only to the web."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_core import StateCore

from sakura.text.markdown import markdown_parser

_HEADER = re.compile(r"\A-{3,}[ \t]*\n(.*?)^-{3,}[ \t]*$", re.DOTALL | re.MULTILINE)


def preview(path: str, text: str) -> str:
    """Render a file as HTML. An entry's header, and any file that is not Markdown, is shown as it was typed."""
    if not path.lower().endswith(".md"):
        return _as_typed(text)
    if header := _HEADER.match(text):
        body = _markdown().render(text[header.end() :])
        return f"{body}<details><summary>YAML</summary>{_as_typed(header[1])}</details>"
    return str(_markdown().render(text))


def _as_typed(text: str) -> str:
    return f"<pre><code>{escapeHtml(text)}</code></pre>"


@cache
def _markdown() -> MarkdownIt:
    markdown = markdown_parser(html=False).enable(["table", "strikethrough"]).disable("image")
    markdown.core.ruler.push("confine", _confine)
    return markdown


def _confine(state: StateCore) -> None:
    for block in state.tokens:
        block.attrs.pop("style", None)  # a table's alignment, which the Content-Security-Policy would refuse
        for link in (token for token in block.children or () if token.type == "link_open"):
            href = str(link.attrs["href"])
            on_the_web = href.lower().startswith(("https://", "http://"))
            link.attrs = {"href": href, "rel": "noopener noreferrer", "target": "_blank"} if on_the_web else {}
