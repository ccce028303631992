"""The `sakura` command. A command's module is imported only to run it, so that `--help` is instant."""

import atexit
import gc
from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

import click


class Listed(NamedTuple):
    module: str
    """Under `sakura.cli`."""
    summary: str
    function: str = "command"


class LazyGroup(click.Group):
    def __init__(self, name: str, about: str, listed: Mapping[str, Listed]) -> None:
        super().__init__(name, help=about, context_settings={"help_option_names": ["-h", "--help"]})
        self._listed = listed
        # Placeholders, from which click writes the help and the "did you mean".
        for command, entry in listed.items():
            self.add_command(click.Command(command, short_help=entry.summary))

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Run as a program, collecting garbage less often: most objects are libraries', and never garbage."""
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        arguments = list(ctx.args)
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if ctx.parent or isinstance(error, click.exceptions.NoArgsIsHelpError):
                raise
            from sakura.cli.usage import show_translated

            if show_translated(error, arguments):
                ctx.exit(error.exit_code)
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name and name in self._listed:
            listed = self._listed[name]
            command = getattr(import_module(f"sakura.cli.{listed.module}"), listed.function)
        return name, command, rest


main = LazyGroup(
    "sakura",
    "An AI code reviewer that says each thing once, never fails silently, and learns your project.\n\n"
    "Start with `sakura review` in a git repository.",
    {
        "review": Listed("review", "Review the working tree, or a pull request on GitHub."),
        "findings": Listed("findings", "Show the last review again.", "findings_command"),
        "fix": Listed("findings", "Apply the last review's suggestions.", "fix_command"),
        "dismiss": Listed("findings", "Close a finding for this checkout.", "dismiss_command"),
        "check": Listed("check", "Run the checks in the project's memory, with no model."),
        "graph": Listed("graph", "Draw the imports of a change, or of the whole repository."),
        "ask": Listed("ask", "Ask a question about the repository."),
        "search": Listed("search", "Search the documents in .sakura/."),
        "eval": Listed("eval", "Replay past reviews, to measure the reviewer."),
        "event": Listed("event", "Handle one GitHub event, in a workflow."),
        "mcp": Listed("mcp", "Serve memory and reviews to a coding agent."),
        "config": Listed("config", "Show each setting, and where its value comes from."),
        "setup": Listed("setup", "Set up GitHub Actions, or a deployment and its App."),
        "doctor": Listed("doctor", "Find out why something does not work."),
        "completion": Listed("completion", "Print a shell's completion script."),
    },
)
main.add_command(
    LazyGroup(
        "memory",
        "Read and change what Sakura knows about the project.",
        {
            "init": Listed("memory.stages", "Create .sakura/, with an overview of the project.", "init_command"),
            "add": Listed("memory.entries", "Remember one fact.", "add_command"),
            "list": Listed("memory.entries", "List the entries.", "list_command"),
            "forget": Listed("memory.entries", "Remove one entry.", "forget_command"),
            "clear": Listed("memory.entries", "Remove every entry.", "clear_command"),
            "prompt": Listed("memory.entries", "Print what a review would be given.", "prompt_command"),
            "export": Listed("memory.export", "Write the entries as rules for a coding agent."),
            "consolidate": Listed(
                "memory.stages", "Fold reflections into SAKURA.md and memory.md.", "consolidate_command"
            ),
            "extract": Listed("memory.stages", "Turn reflections into rules, docs and plans.", "extract_command"),
            "tidy": Listed("memory.stages", "Merge and retire entries.", "tidy_command"),
            "onboard": Listed("memory.stages", "Make entries from CONTRIBUTING.md and the like.", "onboard_command"),
            "backfill": Listed("memory.backfill", "Learn from pull requests that are already merged."),
            "stats": Listed("memory.entries", "Show what people did with the findings.", "stats_command"),
        },
    )
)
click.version_option(None, "-V", "--version", package_name="sakura-reviewer", message="sakura %(version)s")(main)
