"""Reviews one batch of a pull request's files. It also runs the trials that `sakura doctor` asks for."""

import asyncio

from aws_lambda_powertools.utilities.typing import LambdaContext

from sakura.hosts.lambdas import cloud, step_handler
from sakura.hosts.self_test import self_test
from sakura.ports import Json

review = step_handler("review")


def handler(event: Json, context: LambdaContext) -> Json:
    return asyncio.run(self_test(cloud, event["self_test"])) if "self_test" in event else review(event, context)
