"""State in one DynamoDB table, keyed by scope and key."""

import asyncio
import math
import time
import uuid
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from sakura.aws.clients import client
from sakura.ports.storage import Item

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

# DynamoDB removes an expired item days late, so every read and every condition looks at the time itself.
_LIVE = "(attribute_not_exists(expires) OR expires > :now)"
_ABSENT = "(attribute_not_exists(revision) OR expires <= :now)"


@dataclass(frozen=True)
class DynamoState:
    table: str

    @property
    def _dynamo(self) -> "DynamoDBClient":
        dynamo: DynamoDBClient = client("dynamodb")
        return dynamo

    async def get(self, scope: str, key: str) -> Item | None:
        answer = await asyncio.to_thread(
            self._dynamo.get_item, TableName=self.table, Key=_key(scope, key), ConsistentRead=True
        )
        return _live_item(answer["Item"]) if "Item" in answer else None

    async def put(
        self, scope: str, key: str, value: str, *, over: str | None, keep_seconds: float | None = None
    ) -> bool:
        revision = uuid.uuid4().hex
        row = _key(scope, key) | {"value": {"S": value}, "revision": {"S": revision}}
        if keep_seconds is not None:
            # A lease needs fractions of a second, and the table's TTL is documented for whole ones alone.
            row |= {"expires": _time(keep_seconds), "ttl": {"N": str(math.ceil(time.time() + keep_seconds))}}
        condition, values = _condition(over, otherwise=_ABSENT)
        try:
            await asyncio.to_thread(
                self._dynamo.put_item,
                TableName=self.table,
                Item=row,
                # When an answer is lost, boto3 sends the write again: finding it done is no conflict.
                ConditionExpression=f"{condition} OR revision = :ours",
                ExpressionAttributeValues=values | {":ours": {"S": revision}},
            )
        except self._dynamo.exceptions.ConditionalCheckFailedException:
            return False
        return True

    async def delete(self, scope: str, key: str, *, over: str | None = None) -> bool:
        condition, values = _condition(over, otherwise=f"attribute_exists(revision) AND {_LIVE}")
        try:
            await asyncio.to_thread(
                self._dynamo.delete_item,
                TableName=self.table,
                Key=_key(scope, key),
                ConditionExpression=condition,
                ExpressionAttributeValues=values,
            )
        except self._dynamo.exceptions.ConditionalCheckFailedException:
            return False
        return True

    async def scan(self, scope: str, prefix: str = "") -> list[Item]:
        condition, values = "pk = :scope", {":scope": {"S": scope}}
        if prefix:  # DynamoDB refuses an empty one
            condition += " AND begins_with(sk, :prefix)"
            values[":prefix"] = {"S": prefix}
        pages = self._dynamo.get_paginator("query").paginate(
            TableName=self.table,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=values,
            ConsistentRead=True,
        )
        return await asyncio.to_thread(
            lambda: [item for page in pages for row in page["Items"] if (item := _live_item(row))]
        )

    async def between(self, scope: str, low: str, high: str, limit: int) -> list[Item]:
        if low >= high:  # DynamoDB refuses such a range
            return []
        pages = self._dynamo.get_paginator("query").paginate(
            TableName=self.table,
            KeyConditionExpression="pk = :scope AND sk BETWEEN :low AND :high",
            ExpressionAttributeValues={":scope": {"S": scope}, ":low": {"S": low}, ":high": {"S": high}},
            ScanIndexForward=False,
            ConsistentRead=True,
            PaginationConfig={"PageSize": limit + 1},  # BETWEEN includes `high`
        )
        items = (item for page in pages for row in page["Items"] if (item := _live_item(row)) and item.key != high)
        return await asyncio.to_thread(lambda: list(islice(items, limit)))


def _key(scope: str, key: str) -> dict[str, Any]:
    return {"pk": {"S": scope}, "sk": {"S": key}}


def _time(seconds_ahead: float = 0) -> dict[str, str]:
    return {"N": f"{time.time() + seconds_ahead:.3f}"}


def _condition(over: str | None, *, otherwise: str) -> tuple[str, dict[str, Any]]:
    if over is None:
        return otherwise, {":now": _time()}
    return f"revision = :over AND {_LIVE}", {":now": _time(), ":over": {"S": over}}


def _live_item(row: dict[str, Any]) -> Item | None:
    if "expires" in row and float(row["expires"]["N"]) <= time.time():
        return None
    return Item(row["sk"]["S"], row["value"]["S"], row["revision"]["S"])
