"""Scores passages by keywords (BM25) and by vectors (cosine), and joins the two into one ranking."""

import math
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence

from sakura.ports.search import Matches

# Lucene's values, so that the embedded index ranks as OpenSearch does.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


def keyword_scores(passages: Mapping[str, Sequence[str]], terms: Sequence[str]) -> dict[str, float]:
    """The BM25 score of each passage that holds any of the terms."""
    wanted = set(terms)
    counts = {key: Counter(term for term in held if term in wanted) for key, held in passages.items()}
    spread = Counter(term for found in counts.values() for term in found)
    if not spread:
        return {}
    rarity = {term: math.log(1 + (len(passages) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}
    usual_length = sum(map(len, passages.values())) / len(passages)

    def score(found: Counter[str], length: int) -> float:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length / usual_length)
        return sum(rarity[term] * n / (n + damping) for term, n in found.items())

    return {key: score(found, len(passages[key])) for key, found in counts.items() if found}


def vector_scores(passages: Mapping[str, Sequence[float]], vector: Sequence[float]) -> dict[str, float]:
    return {key: math.sumprod(held, vector) for key, held in passages.items() if vector and len(held) == len(vector)}


def unit(vector: Sequence[float]) -> Sequence[float]:
    """Scale to length one, so that a product is a cosine. Zeros get a direction, since OpenSearch refuses them."""
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        return unit([1.0] * len(vector)) if vector else ()
    return array("f", (value / length for value in vector))


def best(scores: Mapping[str, float], count: int) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:count])


def fuse(matches: Matches) -> dict[str, float]:
    """Scores from 0 to 1, best first, with keywords and vectors weighing the same and keywords breaking ties.

    Scores are scaled, not replaced by ranks, so that one clear match of a rare name is not outvoted by passages
    that are middling on both counts. No keyword in common is a true zero; cosines have none, so their lowest serves.
    """
    keywords, vectors = matches
    kinds = [_scaled(keywords, 0.0), _scaled(vectors, min(vectors.values(), default=0.0))]
    used = [kind for kind in kinds if kind]
    fused = {key: sum(kind.get(key, 0.0) for kind in used) / len(used) for key in keywords | vectors}
    return best({key: score for key, score in fused.items() if score > 0}, len(fused))


def _scaled(scores: Mapping[str, float], floor: float) -> dict[str, float]:
    span = max(scores.values(), default=floor) - floor
    return {key: (score - floor) / span if span else 1.0 for key, score in scores.items()}
