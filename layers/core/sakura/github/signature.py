"""Checks that a webhook comes from GitHub."""

import hmac


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    """Whether `signature`, the X-Hub-Signature-256 header, was made from these very bytes with this secret."""
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return bool(secret) and signature.isascii() and hmac.compare_digest(signature, expected)
