"""A provider's prompt cache, which keeps only the prefixes that a request marks."""

import hashlib
import json

from tests.fakes.model_apis import count_tokens

LEAST_TOKENS = 1024


class PromptCache:
    def __init__(self):
        self._kept = set()

    def look_up(self, model, blocks, lookback):
        """The tokens that are read from the cache, those that would be written, and the prefixes to `keep` for that."""
        digest, tokens, prefixes = hashlib.sha256(model.encode()), 0, []
        for block, _ in blocks:
            text = json.dumps(block, sort_keys=True, ensure_ascii=False)
            digest.update(text.encode(errors="replace"))
            tokens += count_tokens(text)
            prefixes.append((digest.hexdigest(), tokens))
        marks = [at for at, (_, marked) in enumerate(blocks) if marked and prefixes[at][1] >= LEAST_TOKENS]
        near = [prefix for at in marks for prefix in prefixes[max(at - lookback, 0) : at + 1]]
        read = max((size for key, size in near if key in self._kept), default=0)
        return read, (prefixes[marks[-1]][1] - read if marks else 0), [prefixes[at][0] for at in marks]

    def keep(self, keys):
        self._kept.update(keys)
