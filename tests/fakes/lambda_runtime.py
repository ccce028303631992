"""Runs a handler under AWS's own runtime emulator and client, as `sam local invoke` does inside its container."""

import platform
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache

import httpx

from tests.conftest import need

ANSWER_SECONDS = 300


@cache
def emulator():
    """It comes with SAM CLI."""
    need(sys.platform == "linux", "Linux, for AWS's runtime emulator")
    where = [
        "uv",
        "tool",
        "run",
        "-q",
        "--from",
        "aws-sam-cli==1.170.0",
        "python",
        "-c",
        "import samcli; print(*samcli.__path__)",
    ]
    folder = subprocess.run(where, capture_output=True, text=True, check=True).stdout.strip()
    return f"{folder}/local/rapid/aws-lambda-rie-{'x86_64' if platform.machine() == 'x86_64' else 'arm64'}"


def invoke(folder, event, environment):
    """Returns ("response", what the handler returned) or ("error", what Step Functions would be told)."""
    program = emulator()
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        front, back = (f"127.0.0.1:{server.getsockname()[1]}" for server in (one, other))
    # Without these flags it listens on every interface.
    addresses = ["--runtime-interface-emulator-address", front, "--runtime-api-address", back]
    command = [program, *addresses, sys.executable, "-m", "awslambdaric", "app.handler"]
    with subprocess.Popen(command, cwd=folder, env=environment | {"AWS_LAMBDA_FUNCTION_TIMEOUT": "900"}) as process:
        try:
            answer = _post(process, f"http://{front}/2015-03-31/functions/function/invocations", event)
        finally:
            process.terminate()  # it ends the handler's process too
    return "error" if isinstance(answer, dict) and "errorType" in answer else "response", answer


def _post(process, url, event):
    while process.poll() is None:
        with suppress(httpx.ConnectError):
            return httpx.post(url, json=event, timeout=ANSWER_SECONDS, trust_env=False).json()
        time.sleep(0.05)
    raise AssertionError("the runtime emulator did not start")
