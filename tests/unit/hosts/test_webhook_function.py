import base64
import hmac
import json

import pytest

from functions.webhook import app

OPENED = {
    "action": "opened",
    "issue": {"number": 3, "title": "樱花"},
    "repository": {"full_name": "acme/shop"},
    "installation": {"id": 1},
}


@pytest.fixture(autouse=True)
def queued(monkeypatch):
    messages = []
    monkeypatch.setenv("WEBHOOK_SECRET", "arn")
    monkeypatch.setenv("EVENT_QUEUE", "url")
    monkeypatch.setattr(app, "recent_secret", lambda _: "secret")
    monkeypatch.setattr(app, "enqueue", lambda _, message, tenant: messages.append(json.loads(message)))
    return messages


def request(body, /, event="issues", **changes):
    signature = "sha256=" + hmac.new(b"secret", body, "sha256").hexdigest()
    headers = {"x-github-EVENT": event, "X-GitHub-Delivery": "guid", "x-hub-signature-256": signature}
    return {"headers": headers, "body": base64.b64encode(body).decode(), "isBase64Encoded": True} | changes


def test_the_signature_is_of_the_decoded_body_and_headers_match_in_any_case(queued):
    body = json.dumps(OPENED, ensure_ascii=False).encode()
    assert app.handler(request(body), None)["statusCode"] == 202
    assert app.handler(request(body, body=body.decode(), isBase64Encoded=False), None)["statusCode"] == 202
    assert [(event["id"], event["number"]) for event in queued] == [("guid", 3)] * 2


@pytest.mark.parametrize(
    ("delivery", "status"),
    [
        (request(b"{}", headers=None), 401),
        (request(b"{}", body=None), 401),
        (request(b"payload=%7B%7D"), 400),
        (request(b"[]"), 400),
        (request(b"\xff"), 400),
        (request(b'{"zen": "Keep it simple."}', event="ping"), 202),
    ],
)
def test_what_is_not_signed_not_json_or_of_no_interest_is_answered_and_not_queued(queued, delivery, status):
    assert app.handler(delivery, None)["statusCode"] == status
    assert not queued
