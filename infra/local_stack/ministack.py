"""The emulator's process: ministack, brought nearer to Lambda. This uses private names, hence the pinned version."""

import json
import os
import re
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ministack import app
from ministack.core import iam_actions
from ministack.core.lambda_runtime import Worker
from ministack.services import lambda_svc

type Json = dict[str, Any]

MAX_PROCESSES = 32
GROW_SECONDS = 0.5


class Pool:
    """Each concurrent invocation of a function is a process here, and starting fifty at once would stall a laptop.

    So invocations wait for a process. A function gains another only when none has come free for a while, and not
    while others are starting, which may be the very cause.
    """

    def __init__(self) -> None:
        self._size = 1
        self._free = threading.Semaphore()
        self._first_in_line = threading.Lock()

    @contextmanager
    def process(self) -> Iterator[None]:
        with self._first_in_line:
            while not self._free.acquire(timeout=GROW_SECONDS):
                if self._size < MAX_PROCESSES and not _starting:
                    self._size += 1
                    break
        try:
            yield
        finally:
            self._free.release()


_pools: defaultdict[str, Pool] = defaultdict(Pool)
_starting: set[Worker] = set()
_invoke, _spawn = lambda_svc._execute_function_warm, Worker._spawn
_condition_keys = iam_actions.dynamodb_service_context


def spawn(worker: Worker) -> None:
    _starting.add(worker)
    try:
        _spawn(worker)
    finally:
        _starting.remove(worker)


def invoke(function: Json, event: object, request_id: str) -> Json:
    with _pools[function["config"]["FunctionName"]].process():
        result: Json = _invoke(function, event, request_id)
    if result.get("error") and result["body"].get("errorType") == "Runtime.HandlerError":
        _name_error(result["body"], result["log"])
    if result.get("log"):
        print(result["log"] + "\n", end="", flush=True)  # in one write, since other threads print too
    return result


def _name_error(error: Json, log: str) -> None:
    """Lambda reports an exception by its class, which Retry and Catch rules match. It is in the last traceback."""
    last = log.rpartition("Traceback (most recent call last):\n")[2]
    if raised := re.search(r"^(?:[\w<>]+\.)*(\w+)(?::|$)", last, re.MULTILINE):
        error["errorType"] = raised[1]


def condition_keys(body: bytes) -> Json:
    """Add the partition key, without which ministack lets a policy's `dynamodb:LeadingKeys` admit everything."""
    request = json.loads(body or b"{}")
    named = request.get("Key") or request.get("Item") or {}
    if queried := re.match(r"pk = (:\w+)", request.get("KeyConditionExpression", "")):
        named = {"pk": request["ExpressionAttributeValues"][queried[1]]}
    return {**_condition_keys(body), "dynamodb:LeadingKeys": [named.get("pk", {}).get("S", "")]}


def _end_with_parent() -> None:
    """Standard input closes when the local stack's command ends, even if it was killed."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    lambda_svc._execute_function_warm, Worker._spawn = invoke, spawn
    iam_actions.dynamodb_service_context = condition_keys
    # The layer is not built, and this environment has the same package: a copy would only slow each cold start.
    lambda_svc._resolve_layer_zip = lambda _layer: None
    threading.Thread(target=_end_with_parent, daemon=True).start()
    app.main()
