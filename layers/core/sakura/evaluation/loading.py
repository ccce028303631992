"""Turns a file of cases into changes to review: from git repositories, from GitHub, or from packages' releases."""

import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sakura.errors import InputError, NotFound
from sakura.evaluation.cases import MAX_FILE_BYTES, Case, Recipe, read_recipes
from sakura.evaluation.releases import release_files
from sakura.local import commits
from sakura.local.git import Git
from sakura.local.worktree import WorkingTree
from sakura.ports.files import Repository, Snapshot
from sakura.ports.progress import Progress
from sakura.ports.snapshots import HeldSnapshot
from sakura.project import Project
from sakura.records.forge import About, Changes

BASE_BRANCH, CHANGE_BRANCH = "main", "change"
OnGitHub = Callable[[str], Awaitable[Project]]
"""Opens the repository OWNER/REPO."""


@dataclass(frozen=True)
class _Releases:
    """A repository that needs no git: its revisions are held in memory, the base first."""

    revisions: Mapping[str, Snapshot]

    async def about(self) -> About:
        return About(default_branch=BASE_BRANCH, default_head=next(iter(self.revisions)))

    async def snapshot(self, revision: str, *, whole: bool = False) -> Snapshot:
        return self.revisions[revision]


async def load_cases(
    file: Path, names: Collection[str], folders: Sequence[Path], progress: Progress, on_github: OnGitHub | None = None
) -> list[Case]:
    """Load the named cases (none: all). A repository with a case's name in one of `folders` is taken for it."""
    recipes, cases = _read(file), list[Case]()
    if unknown := set(names) - {recipe.name for recipe in recipes}:
        raise InputError(f"{file} has no case {min(unknown)!r}; it has {', '.join(each.name for each in recipes)}")
    recipes = [recipe for recipe in recipes if not names or recipe.name in names]
    for recipe in recipes:
        progress(f"Preparing {recipe.name}", len(cases), len(recipes))
        try:
            cases.append(await _case(recipe, folders, on_github))
        except (InputError, NotFound) as error:
            raise InputError(f"case {recipe.name}: {error}") from None
    return cases


def _read(file: Path) -> list[Recipe]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
        return read_recipes(file.read_bytes())
    except (InputError, OSError) as error:
        raise InputError(f"cannot read cases from {file}: {error}") from None


async def _case(recipe: Recipe, folders: Sequence[Path], on_github: OnGitHub | None) -> Case:
    clone = _clone_of(recipe, folders)
    if recipe.repository:
        repository, base, head = await _from_commits(recipe, clone, on_github)
    else:
        repository, base, head = await (_from_branches(clone) if clone else _from_releases(recipe))
    files = (await repository.snapshot(head)).files
    if missing := [bug.path for bug in recipe.bugs if bug.path not in files]:
        raise InputError(f"a bug is said to be in {missing[0]}, but the change leaves no such file")
    changes = Changes(base=base, head=head, revision=head, files=(), complete=False)
    return Case(recipe.name, recipe.title, repository, changes, (*recipe.bugs, *recipe.golden))


def _clone_of(recipe: Recipe, folders: Sequence[Path]) -> Path | None:
    """A git repository, bare or not, with the name of the case or else of its repository."""
    names = [recipe.name, *([recipe.repository, Path(recipe.repository).name] if recipe.repository else [])]
    places = (folder / name for name in names for folder in folders)
    return next((place for place in places if (place / ".git").exists() or (place / "HEAD").is_file()), None)


async def _from_commits(recipe: Recipe, clone: Path | None, on_github: OnGitHub | None) -> tuple[Repository, str, str]:
    if not (recipe.repository and recipe.base and recipe.head):
        raise InputError("give the commits base and head of its repository")
    if clone:
        base, head = [await commits.commit_named(Git(clone), name) for name in (recipe.base, recipe.head)]
        if not (base and head):
            raise InputError(f"{clone} has no commit {recipe.head if base else recipe.base}; fetch it")
        return WorkingTree(clone), base, head
    # A snapshot from GitHub is cached under its revision, which must therefore never move.
    if not on_github or not all(re.fullmatch(r"[0-9a-f]{40}", name) for name in (recipe.base, recipe.head)):
        raise InputError(f"give a clone of {recipe.repository} in --repos, or whole commit ids to read it from GitHub")
    return (await on_github(recipe.repository)).repository, recipe.base, recipe.head


async def _from_branches(root: Path) -> tuple[Repository, str, str]:
    base, head = [await commits.commit_named(Git(root), branch) for branch in (BASE_BRANCH, CHANGE_BRANCH)]
    if not (base and head):
        raise InputError(f"{root} needs the branches {BASE_BRANCH} and {CHANGE_BRANCH}")
    return WorkingTree(root), await commits.merge_base(Git(root), base, head), head


async def _from_releases(recipe: Recipe) -> tuple[Repository, str, str]:
    if not (recipe.registry and recipe.package and recipe.base and recipe.head and recipe.paths):
        raise InputError("give its registry, package, base, head and paths, or a repository of its name in --repos")
    old, new = [await release_files(recipe.registry, recipe.package, each) for each in (recipe.base, recipe.head)]
    changed = dict(old)
    for path in recipe.paths:
        taken = {name for name in old.keys() | new.keys() if f"{name}/".startswith(f"{path.rstrip('/')}/")}
        if not taken:
            raise InputError(f"{path} is in neither release")
        changed = {name: data for name, data in changed.items() if name not in taken}
        changed |= {name: new[name] for name in sorted(taken & new.keys())}
    base, head = f"{recipe.name}-{BASE_BRANCH}", f"{recipe.name}-{CHANGE_BRANCH}"
    return _Releases({base: HeldSnapshot(old), head: HeldSnapshot(changed)}), base, head
