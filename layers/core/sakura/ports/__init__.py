"""The interfaces that the core needs. The adapters in github/, aws/ and local/ implement them."""

from typing import Any

type Json = dict[str, Any]
