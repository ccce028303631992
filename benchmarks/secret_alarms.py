"""Scans whole packages for credentials, and lists every alarm, so that the false ones can be counted.

uv run benchmarks/secret_alarms.py ARCHIVE…
"""

import sys
import tarfile
import time
from pathlib import Path

from sakura.text.encoding import decode, is_binary
from sakura.text.secrets import find_credentials


def scan(archive: Path) -> None:
    lines = size = alarms = 0
    seconds = 0.0
    with tarfile.open(archive) as tar:
        for member in tar:
            data = file.read() if member.isfile() and (file := tar.extractfile(member)) else b""
            if not data or is_binary(data):
                continue
            text, began = decode(data), time.process_time()
            credentials = find_credentials(text)
            seconds += time.process_time() - began
            lines, size = lines + text.count("\n"), size + len(data)
            # As in a review, a credential counts once in each file.
            for credential in {each.mask: each for each in credentials if each.reported}.values():
                alarms += 1
                line = text.count("\n", 0, credential.spans[0][0]) + 1
                print(f"  {member.name}:{line}: {credential.kind}")
    print(f"{archive.name}: {alarms} alarms in {lines:,} lines, {size / 1e6:.0f} MB, {seconds:.2f} s of CPU")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        scan(Path(name))
