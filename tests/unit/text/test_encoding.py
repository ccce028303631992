import subprocess
import sys

import pytest

from sakura.change.collect import collect
from sakura.ports.snapshots import HeldSnapshot
from sakura.records.forge import ChangedFile, Changes
from sakura.settings import Settings
from sakura.text.encoding import decode, encoding_of, is_utf8


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Größe"),
        ("cp1252", "configuração"),
        ("cp1252", '# Größe der Datei\nname = "Größe"\n'),
        ("gbk", "# 繁體中文\nx = 1\n"),
        ("gbk", "金额用分，字體用宋体。"),
        pytest.param("gbk", "體", marks=pytest.mark.xfail(strict=True, reason="two bytes are too few to tell")),
        ("gbk", "删除"),
        ("big5", "# 計算總價\n"),
        ("shift_jis", '// 合計を計算する\nputs("~\\n");\n'),
        ("cp1251", "# Ошибка сети\n"),
        ("utf-8", "中"),
        ("utf-8", "# coding: latin-1\nname = 'é'\n"),
        ("utf-8", "x = 1\n" * 50_000 + "# 樱\n"),
        ("utf-8", "a +AGE- ~{abcd~}"),
        ("utf-8", "\x1b[0m"),
        ("utf-8", "%PDF-1.4 é"),
        ("utf-8", ""),
        ("utf-8-sig", "a"),
        ("utf-16", "a中"),
        ("utf-32", "a中"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_file_is_read_rightly_and_can_be_written_back_as_it_was(encoding, text):
    data = text.encode(encoding)
    assert decode(data) == text
    assert text.encode(encoding_of(data)) == data


def test_an_ascii_file_can_take_any_letter():
    assert encoding_of(b"x = 1\n") == "utf-8"


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfa", b"caf\xe9", "中".encode() + b"\xe4"])
def test_lines_are_spliced_only_into_whole_utf_8(data):
    assert (is_utf8(data), is_utf8("中".encode())) == (False, True)


async def test_both_sides_of_a_patch_are_spelt_as_their_whole_files_are():
    old, new = "# 计算总价\n".encode("gbk"), "# 删除用户名\n".encode("gbk")
    patch = (b"@@ -1 +1 @@\n-" + old + b"+" + new).decode(errors="replace")
    changes = Changes(
        base="a", head="b", revision="b", files=(ChangedFile(path="a.py", status="modified", patch=patch),)
    )
    [diff] = await collect(changes, HeldSnapshot({"a.py": old}), HeldSnapshot({"a.py": new}), Settings())
    assert [line.text for line in diff.lines] == ["# 计算总价", "# 删除用户名"]


def test_the_detector_is_not_loaded_until_a_file_is_read():
    script = "import sys, sakura.cli.main, sakura.text.encoding; sys.exit('chardet' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
