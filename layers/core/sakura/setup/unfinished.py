"""An App on its way into the stack. GitHub shows its key once, so the key waits on the disk until AWS has it."""

import hashlib
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError

from sakura.errors import InputError
from sakura.local.storage import state_folder
from sakura.records import Record, Stored
from sakura.setup.stack import Stack


class AppSecrets(Record):
    app_id: str
    private_key: str = Field(repr=False)
    webhook_secret: str = Field(repr=False)


class SetupAttempt(Stored):
    state: str = Field(default_factory=lambda: secrets.token_urlsafe(16))
    """Kept, so that the address which GitHub gave an interrupted run is good for the next."""
    created: AppSecrets | None = None


@dataclass(frozen=True)
class Unfinished:
    file: Path

    @classmethod
    def of(cls, stack: Stack) -> Self:
        # A secret's ARN tells apart stacks of one name in different accounts and regions.
        digest = hashlib.sha256(stack.outputs["AppSecret"].encode()).hexdigest()[:12]
        return cls(state_folder() / f"setup-{digest}.json")

    def load(self) -> SetupAttempt | None:
        if not self.file.exists():
            return None
        try:
            return SetupAttempt.model_validate_json(self.file.read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{self.file} is left from an earlier set-up, and cannot be read; move it away") from None

    def save(self, attempt: SetupAttempt) -> None:
        draft = self.file.with_suffix(".new")
        try:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as private:
                private.write(attempt.model_dump_json().encode())
            draft.replace(self.file)
        except OSError as error:
            raise InputError(f"cannot write {self.file}: {error.strerror}; set SAKURA_HOME to another folder") from None

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)
