"""A project that talks to a fake model."""

from sakura.project import Project
from sakura.search.embedded import EmbeddedIndex
from sakura.settings.layers import Layers
from tests.scenarios.session import endpoints_of


def project_with(model, store, settings, **adapters):
    """A `forge` is also the repository, and holds its memory."""
    if forge := adapters.get("forge"):
        adapters |= {"repository": forge, "memory": forge.memory}
    index = EmbeddedIndex(store.blobs)
    return Project(store=store, index=index, layers=Layers(settings), endpoints=endpoints_of(model), **adapters)
