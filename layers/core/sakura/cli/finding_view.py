"""One finding, laid out for a terminal: in full, or as a line of a list."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.text import Text

from sakura.cli.screen import PINK, Verbatim, visible
from sakura.records.review import Finding, Severity
from sakura.text.lines import lines_of, shorten
from sakura.text.translation import Speaker

MAX_CODE_LINES = 12
MAX_CODE_CHARS = 400

COLOURS: dict[Severity, str] = {"critical": "bright_red", "major": "red", "minor": "yellow", "suggestion": "blue"}


@dataclass(frozen=True)
class Beside:
    """Text beside a margin, which goes on down its wrapped lines."""

    margin: Text
    text: Text
    next_margin: Text | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = max(options.max_width - self.margin.cell_len, 20)
        lines = self.text.wrap(console, width) if console.is_terminal else self.text.split(allow_blank=True)
        for number, line in enumerate(lines):
            line.rstrip()
            yield Text.assemble(self.next_margin if number and self.next_margin else self.margin, line)


def finding_view(finding: Finding, say: Speaker, tags: Mapping[str, str]) -> Iterator[RenderableType]:
    colour = COLOURS[finding.severity]
    bar = Text("┃ ", colour)
    label = (severities(say)[finding.severity].upper(), f"bold {colour}")
    yield Beside(bar, Text.assemble(label, "  ", prose(finding.title.replace("\n", " "), "bold")))
    removed = f"  {say('in deleted code')}" if finding.deleted else ""
    yield Beside(bar, Text.assemble((_place(finding), "cyan"), (removed + tags.get(finding.id, ""), "dim")))
    if finding.quote:
        yield bar
        yield from _quote(finding, bar)
    if finding.body.strip():
        yield bar
        yield Beside(bar, prose(finding.body))
    if finding.memory:
        sources = "".join(f"\n{one_line(source)}" for source in finding.sources)
        yield bar
        yield Beside(bar, Text(say("From memory: {names}", names=one_line(", ".join(finding.memory))) + sources, "dim"))
    if finding.suggestion is not None:
        yield bar
        yield Beside(bar, Text(say("Suggestion:") if finding.suggestion else say("Suggestion: delete it."), "green"))
        yield from (Verbatim(line, "green") for line in lines_of(finding.suggestion))


def _quote(finding: Finding, bar: Text) -> Iterator[RenderableType]:
    """The quoted code, numbered, coloured and cut short."""
    rows = lines_of(visible(finding.quote).expandtabs(4))
    width = max(len(str(finding.line + len(rows))), 4)
    shown = [shorten(row, MAX_CODE_CHARS) for row in rows[:MAX_CODE_LINES]]
    wrapped = Text.assemble(bar, (f"{'':>{width}} │ ", "dim"))
    for number, line in enumerate(_highlighted(shown, finding.path), finding.line):
        yield Beside(Text.assemble(bar, (f"{number:>{width}} │ ", "dim")), line, wrapped)
    if len(rows) > len(shown):
        yield Beside(wrapped, Text("…", "dim"))


def _highlighted(rows: list[str], path: str) -> list[Text]:
    from rich.syntax import Syntax  # Pygments is slow to load, and a clean review has no use for it

    syntax = Syntax("", Syntax.guess_lexer(path), theme="ansi_dark")
    return list(syntax.highlight("\n".join(rows) + "\n").split(allow_blank=True))[: len(rows)]


def prose(markdown: str, style: str = "") -> Text:
    """Show Markdown as it was written: rendering would swallow `List<T>`, and hide where a link leads."""
    text = Text(visible(markdown.strip()).expandtabs(4), style)
    for span in re.finditer(r"`[^`\n]+`", text.plain):
        text.stylize(PINK, *span.span())
    return text


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", "\\t")


def _place(finding: Finding) -> str:
    last = f"-{finding.end_line}" if finding.end_line > finding.line else ""
    return f"{one_line(finding.path)}:{finding.line}{last}"


def mention(finding: Finding, mark: str, style: str) -> Text:
    return Text.assemble((mark, style), " ", (_place(finding), "cyan"), "  ", one_line(finding.title))


def severities(say: Speaker) -> dict[Severity, str]:
    return {"critical": say("critical"), "major": say("major"), "minor": say("minor"), "suggestion": say("suggestion")}
