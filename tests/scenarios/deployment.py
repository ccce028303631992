"""A deployment held in memory."""

from dataclasses import dataclass

from sakura.storage.deployment import Deployment
from tests.fakes.storage import HeldBlobs, HeldState


@dataclass
class HeldSecret:
    text: str = "{}"

    async def read(self):
        return self.text

    async def write(self, text):
        self.text = text


def held_deployment():
    return Deployment(HeldState(), HeldBlobs(), HeldSecret(), HeldSecret())
