"""What `sakura setup` and the console would store in a real deployment, taken from the environment instead."""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sakura.aws.secrets import AwsSecret
from sakura.hosts.cloud import Cloud
from sakura.model.client import Endpoints
from sakura.settings import Account
from sakura.settings.layers import MODEL_VARIABLES, Layers
from sakura.setup.app import APP_VARIABLES, read_private_key


@dataclass(frozen=True)
class Setup:
    settings: Mapping[str, object]
    accounts: Mapping[str, Account]
    github_api_url: str
    app_id: str
    private_key: str
    webhook_secret: str
    warnings: Sequence[str] = ()

    @classmethod
    def from_environment(cls, sets: Sequence[str]) -> Self:
        layers = Layers.from_environment(sets)
        warnings = list(layers.without_repository().warnings)
        app_id, key_file, webhook_secret = (os.environ.get(name, "") for name in APP_VARIABLES)
        if missing := [name for name in APP_VARIABLES if not os.environ.get(name)]:
            warnings.append(f"no webhook can be served, since these are not set: {', '.join(missing)}")
        return cls(
            settings={MODEL_VARIABLES[name]: model for name, model in layers.environment.items()}
            | {**layers.overrides},
            accounts=Endpoints.from_environment().accounts,
            github_api_url=os.environ.get("GITHUB_API_URL") or "https://api.github.com",
            app_id=app_id,
            private_key=key_file and read_private_key(key_file),
            webhook_secret=webhook_secret or secrets.token_hex(),
            warnings=warnings,
        )

    async def store(self, outputs: Mapping[str, str]) -> None:
        deployment = Cloud.from_outputs(outputs).deployment
        await deployment.save_settings(self.settings, over=0)
        await deployment.save_accounts(self.accounts)
        await deployment.save_app(self.app_id, self.private_key)
        await AwsSecret(outputs["WebhookSecret"]).write(self.webhook_secret)
