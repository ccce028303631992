"""Text as people save it: any common encoding, with or without a BOM, with either line ending."""

import codecs

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(data: bytes) -> str:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return encoding
    # GB2312 is narrow enough to fail on Western text, which its superset GBK would turn into Chinese.
    for encoding in ("utf-8", "gb2312", "cp1252"):
        try:
            data.decode(encoding)
        except UnicodeDecodeError:
            continue
        return encoding
    return "latin-1"


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith(tuple(bom for bom, _ in _BOMS))


def decode(data: bytes) -> str:
    """Decode bytes as text whose lines end with LF alone. It never fails."""
    return data.decode(encoding_of(data), errors="replace").replace("\r\n", "\n")
