"""Secrets in Secrets Manager."""

import asyncio
import time
from dataclasses import dataclass
from functools import lru_cache

from sakura.aws.clients import client

RECENT_SECONDS = 10


@dataclass(frozen=True)
class AwsSecret:
    id: str

    async def read(self) -> str:
        return await asyncio.to_thread(_read, self.id)

    async def write(self, text: str) -> None:
        await asyncio.to_thread(client("secretsmanager").put_secret_value, SecretId=self.id, SecretString=text)


def recent_secret(secret: str) -> str:
    """Read a secret through a short cache, so that a function that anyone can call seldom asks Secrets Manager."""
    return _read_once(secret, time.monotonic() // RECENT_SECONDS)


@lru_cache(maxsize=1)
def _read_once(secret: str, _period: float) -> str:
    return _read(secret)


def _read(secret: str) -> str:
    return str(client("secretsmanager").get_secret_value(SecretId=secret)["SecretString"])
