"""C and C++: `#include` in every `#if` branch, along the include folders that build files or the layout give."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from sakura.graph.code import bare
from sakura.graph.manifests import Manifests
from sakura.graph.outline import Links, Outline, Resolve, once
from sakura.graph.paths import Endings, ancestors, first, folders_of, join, parent, within

MAX_VARIANTS = 3
"""So many headers of one name are taken for one header's versions for several platforms. More are unrelated."""

_INCLUDE = re.compile(
    r"""^(?:[ \t]|/\*[^*\n]*+\*/)*+(?P<hash>\#)[ \t]*+(?:include(?:_next)?|import)(?:[ \t]|\\\n)*+
    (?P<name><[^<>\n]++|"[^"\n]++)""",
    re.MULTILINE | re.VERBOSE,
)
_BUILD_FILES = (
    r"CMakeLists\.txt|(?:GNU)?[Mm]akefile(?:\.\w+)?|.*\.mk|meson\.build|BUILD(?:\.bazel)?"
    r"|compile_flags\.txt|compile_commands\.json"
)
_FLAG = re.compile(r"""(?<![\w-])-(?:I|iquote|isystem)\s*+([^\s"',;]+)""")
_LIST = re.compile(r"include_directories\s*+\(([^()]*+)\)|\bincludes\s*+=\s*+\[([^][]*+)\]", re.IGNORECASE)
_TOP = re.compile(r"\$[({](?:top_srcdir|(?!CMAKE_CURRENT)\w+_SOURCE_DIR)[)}]")
_HERE = re.compile(r"\$[({](?:srcdir|CURDIR|CMAKE_CURRENT_(?:SOURCE|LIST)_DIR)[)}]")
_SYSTEM = re.compile(
    r"[^.]*|(?:sys|arpa|net|netinet|linux|asm|bits|mach|machine)/.*|(?:alloca|assert|complex|ctype|dirent|dlfcn|elf"
    r"|endian|err|errno|error|fcntl|features|fenv|float|fnmatch|getopt|glob|grp|iconv|inttypes|io|limits|link|locale"
    r"|malloc|math|memory|netdb|paths|poll|process|pthread|pwd|regex|sched|search|semaphore|setjmp|signal|spawn|std\w+"
    r"|strings?|syslog|termios|threads|time|unistd|utime|wchar|wctype|windows)\.h"
)


def outline(text: str, grammar: str) -> Outline:
    """List the file's includes. Each starts with its `<` or `"`."""
    includes = list(_INCLUDE.finditer(text))
    if not includes:
        return Outline()
    # Macros make these the slowest files to parse, so stop where the last directive's comment or string could end.
    ends = (text.find(closer, includes[-1].end()) for closer in ("*/", *([')"'] if 'R"' in text else [])))
    end = max(includes[-1].end(), *ends) + 2
    code = bare(text if re.search(r'R"\w+\(', text) else text[:end], grammar)
    return Outline(once(match["name"] for match in includes if code[match.start("hash")] == "#"))


async def resolver(outlines: Mapping[str, Outline], manifests: Manifests) -> Resolve:
    present = folders_of(manifests.files)
    declared: dict[str, list[str]] = {}
    for path, text in (await manifests.texts(manifests.named(_BUILD_FILES))).items():
        folders = once(folder for folder in _include_folders(path, text) if folder in present)
        declared.setdefault(parent(path), []).extend(folders)
    return IncludePath(manifests, declared, present).resolve


def _include_folders(path: str, text: str) -> Iterator[str]:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    listed = (word for found in _LIST.findall(text) for word in re.split(r"""[\s"',]+""", "".join(found)) if word)
    for word in (*_FLAG.findall(text), *listed):
        word = word.removeprefix("$<BUILD_INTERFACE:").removesuffix(">")
        if _TOP.match(word):
            yield from (join(top, _TOP.sub(".", word)) for top in ancestors(path) if word.count("/") or not top)
        else:
            yield join(parent(path), _HERE.sub(".", word))


class IncludePath:
    def __init__(self, manifests: Manifests, declared: Mapping[str, list[str]], present: set[str]) -> None:
        self._files = manifests.files
        self._declared = declared
        self._declared_anywhere = {folder for folders in declared.values() for folder in folders}
        self._present = present
        self._endings = Endings(manifests.files)
        self._find = cache(self._find_from)

    def resolve(self, path: str, outline: Outline) -> Links:
        return Links([file for include in outline.imports for file in self._find(parent(path), include)])

    def _find_from(self, folder: str, include: str) -> list[str]:
        quoted, name = include[0] == '"', include[1:].replace("\\", "/")
        above = [folder, *ancestors(folder)]
        roots = [folder] if quoted else []
        roots += [root for home in above for root in self._declared.get(home, ())]
        roots += [within(home) + "include" for home in above]
        # A guess must not mistake the project's own `time.h` for the system's.
        may_guess = quoted or not _SYSTEM.fullmatch(name)
        if may_guess and (quoted or "/" in name):
            roots += [root for home in above for root in (home, within(home) + "src")]
        if found := first((join(root, name) for root in roots if root in self._present), self._files):
            return [found]
        return self._anywhere(name, folder) if may_guess and (quoted or "." in name) else []

    def _anywhere(self, name: str, folder: str) -> list[str]:
        found = self._endings.nearest(name, f"{folder}/*")
        exported = [path for path in found[:50] if join(path.removesuffix(name)) in self._declared_anywhere]
        found = exported or found
        return found if len(found) <= MAX_VARIANTS else []
