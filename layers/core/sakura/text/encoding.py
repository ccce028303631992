"""Turns the bytes of a file into text, whatever its encoding and line endings."""

import codecs

_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def encoding_of(data: bytes) -> str:
    """Return the codec that reads a whole file, and that writes it back with its BOM if it has one."""
    import chardet  # slow to import, and the webhook and `--help` read no file

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        # Among DOS, Mac and mainframe code pages, one always fits a short text better than its own.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # It reads a backslash as a yen sign. cp932 reads the same files rightly.
        exclude_encodings=["shift_jis_2004"],
        compat_names=False,
    )["encoding"]
    return "utf-8" if found is None or found == "ascii" else found


def decode(data: bytes) -> str:
    """Return a whole file's text, with LF line endings. It never fails."""
    return data.decode(encoding_of(data), errors="replace").replace("\r\n", "\n")


def is_binary(data: bytes) -> bool:
    """Say whether git would call the file binary, unless a BOM says that it is text."""
    return b"\0" in data[:8000] and not data.startswith(_BOMS)


def is_utf8(data: bytes) -> bool:
    """Say whether the bytes are valid UTF-8 with no BOM, so that UTF-8 lines can be spliced into them."""
    return not data.startswith(codecs.BOM_UTF8) and len(data.decode(errors="ignore").encode()) == len(data)
