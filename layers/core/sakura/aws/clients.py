"""One boto3 client for each service, made at first use and kept while the process lives."""

import os
import threading
from functools import cache
from typing import Any

import boto3
from botocore.config import Config

_CONFIG = Config(retries={"mode": "standard", "max_attempts": 6}, connect_timeout=5, max_pool_connections=32)
_lock = threading.Lock()


def client(service: str) -> Any:
    with _lock:  # clients may be shared between threads, but making one is not safe
        return _client(service)


@cache
def _client(service: Any) -> Any:
    made = boto3.client(service, config=_CONFIG, endpoint_url=os.environ.get("LOCAL_AWS_ENDPOINT") or None)
    # boto3 makes these classes at their first use. Two threads would each make their own, and catch only those.
    _ = made.exceptions
    return made
