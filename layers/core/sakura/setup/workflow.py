"""Writes the workflow that runs Sakura in GitHub Actions."""

import json
import re
from collections.abc import Mapping
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sakura.errors import InputError
from sakura.local.git import Git, NoGit

WORKFLOW = ".github/workflows/sakura.yml"

_ACTION = re.compile(r"[\w.-]+/[\w.-]+@[\w./-]+", re.ASCII)
_ON_GITHUB = re.compile(r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII)


def workflow_text(action: str, variables: Mapping[str, str], secrets: list[str]) -> str:
    if not _ACTION.fullmatch(action):
        raise InputError(f"{action!r} is not an action: write OWNER/REPO@COMMIT")
    if expression := next((value for value in variables.values() if "${{" in value), None):
        raise InputError(f"{expression!r} would be read as an expression in a workflow")
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in variables.items()]
    lines += [f"{name}: ${{{{ secrets.{name} }}}}" for name in secrets]
    template = files("sakura.setup").joinpath("workflow.yml").read_text("utf-8")
    return template.replace("VARIABLES", ("\n" + " " * 10).join(lines)).replace("uses: ACTION", f"uses: {action}", 1)


def write_workflow(root: Path, text: str, *, replace: bool) -> bool:
    """Write the workflow, and say whether that changed anything. One that a person may have edited is kept."""
    path = root / WORKFLOW
    try:
        if path.exists() and path.read_bytes().splitlines() == text.encode().splitlines():
            return False
        if path.exists() and not replace:
            raise InputError(f"{WORKFLOW} exists and says something else; add --force to write over it")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"cannot write {WORKFLOW}: {error.strerror}") from None
    return True


async def installed_from() -> str | None:
    """Return this very copy of Sakura as `OWNER/REPO@COMMIT`, if it came from GitHub."""
    origin = json.loads(distribution("sakura-reviewer").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin:
        name, commit = _repository_in(origin["url"]), origin["vcs_info"]["commit_id"]
    elif "dir_info" in origin and (folder := Path(url2pathname(urlsplit(origin["url"]).path))).is_dir():
        try:
            name, commit = await github_name(folder), await Git(folder).ask("rev-parse", "HEAD")
        except NoGit:
            return None
    else:
        return None
    return f"{name}@{commit}" if name and commit else None


async def github_name(folder: Path) -> str | None:
    """Return `owner/repo` for a clone whose origin is on GitHub."""
    return _repository_in(await Git(folder).ask("remote", "get-url", "origin") or "")


def _repository_in(url: str) -> str | None:
    found = _ON_GITHUB.fullmatch(url)
    return found[1] if found else None
