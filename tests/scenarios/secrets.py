"""Credentials made when a test runs, so that no scanner finds one in this repository, and a search for them."""

import base64
import random
import re
import sqlite3
import string
import textwrap
import zlib
from contextlib import closing, suppress

ALPHANUMERIC = string.ascii_letters + string.digits


def drawn(length, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(f"{length}/{seed}").choices(alphabet, k=length))


def token(seed=0):
    return "ghp_" + drawn(36, seed=seed)


def key_body(seed=0):
    return textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(1192)).decode(), 64)


def private_key(seed=0):
    label = "RSA PRIVATE KEY"
    return "\n".join([f"-----BEGIN {label}-----", *key_body(seed), f"-----END {label}-----", ""])


def unpacked(data):
    """The bytes, followed by whatever they hold compressed: as a whole, in markers, or in a pack of files."""
    inner = [data, *map(base64.b64decode, re.findall(rb"<!-- sakura:\S+ ([\w+/]+=*) -->", data))]
    if data.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(":memory:")) as pack, suppress(sqlite3.DatabaseError):
            pack.deserialize(data)
            inner += [row[0] for row in pack.execute("SELECT data FROM blobs WHERE data NOT NULL")]
    for packed in inner:
        with suppress(zlib.error):
            data += zlib.decompress(packed)
    return data


def files_holding(secret, folder):
    return [file for file in folder.rglob("*") if file.is_file() and secret.encode() in unpacked(file.read_bytes())]
