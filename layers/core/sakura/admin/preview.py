"""Markdown as HTML that is safe to show: no HTML of the author's, no image, and no link that runs code."""

import posixpath
import re
from functools import cache
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.rules_core import StateCore

from sakura.memory.folder import FOLDER
from sakura.text.markdown import markdown_parser

_HEADER = re.compile(r"\A-{3,}[ \t]*\n(.*?)^-{3,}[ \t]*$", re.DOTALL | re.MULTILINE)


def preview(path: str, text: str) -> str:
    """Render a file as HTML. An entry's header, and any file that is not Markdown, is shown as it was typed."""
    if not path.lower().endswith(".md"):
        return _as_typed(text)
    if header := _HEADER.match(text):
        body = _markdown().render(text[header.end() :], {"path": path})
        return f"{body}<details><summary>YAML</summary>{_as_typed(header[1])}</details>"
    return str(_markdown().render(text, {"path": path}))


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
            link.attrs = {**_leads_to(str(link.attrs["href"]), FOLDER + state.env["path"])}


def _leads_to(href: str, file: str) -> dict[str, str]:
    """Return a link's attributes. One within the repository gets `data-path`, which the page makes an address of."""
    if href.lower().startswith(("https://", "http://", "mailto:")):
        return {"href": href, "rel": "noopener noreferrer", "target": "_blank"}
    if re.match(r"[a-z][a-z0-9+.-]*:|//", href, re.IGNORECASE):
        return {}
    target, _, fragment = href.partition("#")
    target = unquote(target.partition("?")[0])
    path = posixpath.normpath(posixpath.join(posixpath.dirname(file), target)).lstrip("/") if target else file
    return {} if path.split("/")[0] == ".." else {"data-path": path, "data-fragment": unquote(fragment)}
