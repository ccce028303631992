"""`sakura doctor`: checks each link, and says how to mend a broken one."""

import asyncio
from collections import Counter

import click
from rich.console import Group
from rich.table import Table
from rich.text import Text

from sakura.cli.options import Exit, Invocation, shared_options
from sakura.cli.screen import visible
from sakura.cli.target import target_options
from sakura.errors import SakuraError
from sakura.settings.layers import Layers
from sakura.setup.doctor.deployed import check_deployment
from sakura.setup.doctor.diagnosis import Diagnoses, counted, failed, skipped
from sakura.setup.doctor.local import check_machine
from sakura.setup.stack import NoStack, Target, find_stack

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "bold yellow"), "failed": ("✗", "bold red"), "skipped": ("-", "dim")}


@click.command()
@target_options
@click.option("--local", is_flag=True, help="Check this machine, even if there is a stack.")
@shared_options
async def command(call: Invocation, stack: str | None, region: str | None, profile: str | None, local: bool) -> int:
    """Check each link of the deployment, and say how to mend a broken one. With no stack, check this machine.

    It changes nothing, and sends each model one small request. With an embedding model, it wakes OpenSearch.
    The exit code is 1 if a check failed, and 0 if there
    were only warnings.
    """
    layers, target = Layers.from_environment(call.sets), Target(stack, region, profile)
    found = None
    report: Diagnoses = {}
    if not local:
        call.progress("Looking for the stack")
        try:
            found = await asyncio.to_thread(find_stack, target.completed_from(call.workdir))
        except SakuraError as error:
            absent = isinstance(error, NoStack) and target == Target()
            report["stack"] = skipped(f"Not checked, since {error}") if absent else failed(str(error))
    call.progress("Checking")
    report |= await (check_deployment(found) if found else check_machine(call.workdir, layers))

    healthy = all(diagnosis.status != "failed" for diagnosis in report.values())
    checks = [{"name": name, **diagnosis.model_dump()} for name, diagnosis in report.items()]
    title = call.say("The deployment") if found else call.say("This machine")
    call.emit({"ok": healthy, "scope": "stack" if found else "local", "checks": checks}, _shown(call, title, report))
    return Exit.DONE if healthy else Exit.FINDINGS


def _shown(call: Invocation, title: str, report: Diagnoses) -> Group:
    table = Table.grid(padding=(0, 1))
    table.add_column()
    table.add_column(no_wrap=True, min_width=14)
    table.add_column(overflow="fold")
    for name, diagnosis in report.items():
        detail = Text(visible(call.translated(diagnosis.detail)), "dim" if diagnosis.status == "skipped" else "")
        table.add_row(Text(*_MARKS[diagnosis.status]), Text(name, "bold"), detail)
        if diagnosis.fix:
            table.add_row("", "", Text(f"→ {visible(call.translated(diagnosis.fix))}", "cyan"))
    count = Counter(diagnosis.status for diagnosis in report.values())
    verdict = f"{counted(count['failed'], 'check')} failed" if count["failed"] else "Nothing is broken"
    if count["warning"]:
        verdict += f"; {counted(count['warning'], 'warning')}"
    return Group(Text(f"{title}\n", "bold"), table, Text(call.translated(f"\n{verdict}."), "bold"))
