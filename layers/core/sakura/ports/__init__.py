"""What the core asks of the world. The adapters in github/, aws/ and local/ answer."""

from typing import Any

type Json = dict[str, Any]
