import pytest

from sakura.review.quotes import Source, Span
from sakura.review.suggestions import fitted, still_parses

FILES = {
    "a.py": "def mean(xs):\n    count = len(xs)\n    value = sum(xs) / count\n    return value",
    "b.py": "import os\ndef size(xs):\n    return len(xs) - 1\n\nprint(size)",
    "a.js": "function f(x) {\n  log(x);\n  return x.y;\n}",
    "flat.js": "function f(x) {\nlog(x);\nreturn x.y;\n}",
    "a.rb": "def f(x)\n  log(x)\n  x.y\nend",
    "a.dart": "int f(x) {\n  log(x);\n  return x.y;\n}",
    "a.json": '{\n  "a": 1,\n  "b": 2,\n  "c": 3\n}',
}
MEAN = "    value = sum(xs) / (count or 1)"


@pytest.mark.parametrize(
    ("path", "suggestion", "offered"),
    [
        ("a.py", f"    count = len(xs)\n{MEAN}", MEAN),
        ("a.py", f"{MEAN}\n    return value", MEAN),
        ("a.py", f"def mean(xs):\n    count = len(xs)\n{MEAN}\n    return value", MEAN),
        ("a.py", f"count = len(xs)\n{MEAN.strip()}\nreturn value", MEAN),
        ("a.py", f"    count=len( xs )\n{MEAN}", None),
        ("a.py", "    count = len(xs)\n    value = sum(xs) / count", None),
        ("a.py", "    count = len(xs)\n    return value", None),
        ("a.py", "    value = (sum(xs) / count", None),
        ("a.py", "      value = 0", None),
        ("a.py", "    if count:", None),
        ("b.py", "def size(xs):\n    return len(xs)", "    return len(xs)"),
        ("b.py", "    return len(xs)\n\nprint(size)", "    return len(xs)"),
        ("b.py", "    return len(xs)\nprint(size)", None),
        ("a.js", "  return x?.y;\n}", "  return x?.y;"),
        ("a.js", "  return x?.y;\n  }", None),
        ("a.js", "  if (x) {\n    return x.y;\n  }", "  if (x) {\n    return x.y;\n  }"),
        ("a.js", "  if (x) {\n    return x.y;", None),
        ("flat.js", "if (x) {\nreturn x.y;\n}", "if (x) {\nreturn x.y;\n}"),
        ("a.rb", "  x&.y\nend", "  x&.y"),
        ("a.rb", "  if x\n    x.y\n  end", "  if x\n    x.y\n  end"),
        ("a.dart", "  return x?.y;\n}", "  return x?.y;"),
        ("a.dart", "  return x?.y; }", None),
        ("a.json", '  "b": 5', None),
    ],
)
def test_a_suggestion_is_trimmed_to_its_line_and_never_breaks_its_file(path, suggestion, offered):
    source = Source(enumerate(FILES[path].split("\n"), start=1))
    assert fitted(suggestion, path, source, Span(3, 3), source.lines[3]) == offered


@pytest.mark.parametrize(
    ("path", "before", "after", "parses"),
    [
        ("a.go", "package a\nfunc f() {}\n", "package a\nfunc f() {\n", False),
        ("a.toml", "a = 1\n", "a = \n", False),
        ("a.py", "\ufeffa = 1\r\n", "\ufeffa = 2\r\n  b = 3\r\n", False),
        ("a.py", "print 'old'\nx = 1\n", "print 'old'\nx = 2\n", True),
        ("notes.txt", "a", "(", True),
    ],
)
def test_an_edit_is_held_only_to_the_errors_that_it_adds(path, before, after, parses):
    assert still_parses(path, before, after) == parses
