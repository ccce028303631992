"""Reads the repository that the setting `extends` names, if this one may see it."""

import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from sakura.errors import ForgeError, InputError, Unavailable
from sakura.memory.inherited import WithInherited
from sakura.ports.files import Repository, Snapshot
from sakura.settings import Settings
from sakura.settings.layers import Layers, Resolved

_NAME = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)


class Neighbours(NamedTuple):
    """How a host reaches the owner's other repositories."""

    own_name: Callable[[], Awaitable[str]]
    """Gives `owner/repo`, or nothing for a working tree that was not cloned from anywhere."""
    open: Callable[[str], AbstractAsyncContextManager[Repository]]


class Trusted(NamedTuple):
    """The files and settings that a pull request cannot alter."""

    snapshot: Snapshot
    resolved: Resolved

    @property
    def settings(self) -> Settings:
        return self.resolved.settings


async def extended(own: Trusted, layers: Layers, neighbours: Neighbours | None, *, may_be_offline: bool) -> Trusted:
    """Lay the other repository's memory and settings under this one's. If it cannot be read, that is a warning.

    An outage is raised unless `may_be_offline`: a check run must not pass for want of an inherited `fail_on`.
    """
    name, say = own.settings.extends or "", own.settings.say
    try:
        return await _extended(own, name, layers, neighbours)
    except (ForgeError, InputError) as error:
        if isinstance(error, Unavailable) and not may_be_offline:
            raise
        warning = say("Nothing is inherited from {name} (extends): {why}", name=name, why=error)
        return Trusted(own.snapshot, own.resolved._replace(warnings=(*own.resolved.warnings, warning)))


async def _extended(own: Trusted, name: str, layers: Layers, neighbours: Neighbours | None) -> Trusted:
    say = own.settings.say
    if not _NAME.fullmatch(name) or neighbours is None:
        raise InputError(say("it must name a repository on GitHub, as OWNER/REPO"))
    ours = (await neighbours.own_name()).lower()
    if ours == name.lower():  # as when a deployment sets it for every repository
        return own
    if ours and ours.partition("/")[0] != name.lower().partition("/")[0]:
        raise InputError(say("it has another owner"))
    async with neighbours.open(name) as home:
        about = await home.about()
        if about.private and ours:
            async with neighbours.open(ours) as repository:
                if not (await repository.about()).private:
                    raise InputError(say("it is private, and this repository is public"))
        files = await home.snapshot(about.default_head)
        resolved = await layers.resolve(own.snapshot, under=(name, files))
        url = f"{about.url}/blob/{about.default_branch}"
        snapshot, warnings = await WithInherited.of(own.snapshot, files, url, resolved.settings)
    return Trusted(snapshot, resolved._replace(warnings=(*resolved.warnings, *(f"{name}: {w}" for w in warnings))))
