"""Text search for names, which picks the few files that are worth parsing."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from sakura.graph.paths import name_of, parent

FEW_WORDS = 32
"""Up to this many are looked for one by one. For more, it is quicker to split the text."""
MAX_LINE = 400
MOST_OCCURRENCES = 500

_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))
_WORD = re.compile(r"\w+")
_FOLDER_FILES = ("__init__", "index", "mod", "lib", "main")
_KEYWORD = (
    r"def\w*|class|module|function|func|fun|fn|interface|struct|union|enum|trait|impl|type\w*|newtype|data|record"
    r"|object|protocol|actor|extension|const|static|let|var|val|local|macro_rules!"
)
_AFTER_KEYWORD = re.compile(rf"\b(?:{_KEYWORD})[\s*&]*(?:\([^()]*\)\s*|<[^()]*>\s*)?(?:[\w<>?]+(?:\.|::?))*$")
_AFTER_TYPE = re.compile(r"(?!\s*(?:return|new|await|throw|else|yield|if|import)\b)[\w\s<>\[\],.?*&:@~]*[\w>\]*&?:]\s*")
_ASSIGNED = re.compile(r"""["']?\s*(?:=(?!=)|::\s|:\s*(?:async|function|\(|[\w.]+\())""")
_OPENS = re.compile(r"[?!]?\s*(?:<[^()]*>)?\(")


def searchable(data: bytes) -> str:
    """Return a file's text, good enough to look for ASCII names in, UTF-16 too. Finding its encoding is far slower."""
    return data.decode(errors="ignore").replace("\0", "").replace("\r\n", "\n")


def words_in(text: str, words: frozenset[str]) -> frozenset[str]:
    """Those of `words` that stand in the text as whole words."""
    if len(words) <= FEW_WORDS:
        return frozenset(word for word in words if word in text and has_word(text, word))
    if text.isascii():
        return words.intersection(text.encode().translate(_SEPARATORS).decode().split())
    return words.intersection(_WORD.findall(text))


@lru_cache(maxsize=1024)
def _whole(word: str) -> re.Pattern[str]:
    # It starts with the word and looks behind afterwards, since `re` finds a plain word many times faster.
    return re.compile(rf"{re.escape(word)}(?<!\w{re.escape(word)})(?!\w)")


def has_word(text: str, word: str) -> bool:
    return bool(_whole(word).search(text))


def words_of(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text)}


def module_name(path: str) -> str:
    """What other code calls a file: its name without a suffix, or its folder's if it stands for the folder."""
    stem = name_of(path).partition(".")[0]
    return name_of(parent(path)) if stem in _FOLDER_FILES or path.endswith(".go") else stem


def plain(name: str) -> str:
    """Return the name without its style, so that `LineItem`, `line_item` and `line-item` are one."""
    return name.replace("_", "").replace("-", "").lower()


def may_define(text: str, name: str) -> bool:
    """Whether a line looks like a definition of the name, in any language. Only a parser can tell for sure."""
    return any(_looks_defined(before, after) for before, after in _around(text, name))


def _around(text: str, name: str) -> Iterator[tuple[str, str]]:
    for match in islice(_whole(name).finditer(text), MOST_OCCURRENCES):
        before = text[max(match.start() - MAX_LINE, 0) : match.start()].rpartition("\n")[2]
        yield before, text[match.end() : match.end() + MAX_LINE].partition("\n")[0]


def _looks_defined(before: str, after: str) -> bool:
    if _AFTER_KEYWORD.search(before):
        return True
    if not before.strip(" \t\"'"):
        is_method = _OPENS.match(after) and (after.rstrip()[-1] in "{(" or "):" in after)
        return not before or bool(is_method or _ASSIGNED.match(after))
    if before.strip() == "}":  # the end of a typedef
        return True
    if before.rstrip().endswith((".", "{", ",")):
        return bool(_ASSIGNED.match(after)) and ("function" in after or "=>" in after)
    declared = _OPENS.match(after) or _ASSIGNED.match(after) or after.strip()[:1] in ("{", ";")
    return bool(declared and _AFTER_TYPE.fullmatch(before))
