"""Turning a file's bytes into text."""

import re

from coding.domain.errors import InvalidInputError

ENCODINGS = {
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "mac-roman": "Older Mac (Mac Roman)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "big5hkscs": "Chinese (Big5)",
    "cp874": "Thai (Windows-874)",
    "cp949": "Korean (Windows-949)",
}
"""What spreadsheets save in, besides Unicode. The detector errs more often if it may choose from all encodings."""
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_PADDING_MAX_NULL_SHARE = 0.05  # fewer null characters are taken for padding, and more for a file that is not text


def decode(name: str, content: bytes, encoding: str | None = None) -> tuple[str, list[str]]:
    """Return the file's text, and notes on a guessed encoding or dropped characters."""
    import chardet

    notes = []
    if not encoding:
        candidates = [*_UNICODE, *ENCODINGS]
        found = chardet.detect(content, include_encodings=candidates, max_bytes=len(content) + 1, compat_names=False)
        encoding = found["encoding"] or "utf-8"  # it finds none for what is no text, which is refused below
        if encoding in ENCODINGS and not content.isascii():
            notes.append(
                f"The file is not UTF-8. It was read as {ENCODINGS[encoding]}. If its letters look wrong, name its "
                "encoding."
            )
    text = decode_as(encoding, content).removeprefix("\ufeff").rstrip("\x1a")  # DOS's mark for the end of a file
    if "\0" in text:
        if text.count("\0") / len(text) >= _PADDING_MAX_NULL_SHARE or re.search("[\x01-\x08]", text):
            raise InvalidInputError(
                f"“{name}” is not text in an encoding that can be read. Name its encoding, or save it as “CSV UTF-8” "
                "or Excel.",
                argument="encoding",
            )
        text = text.replace("\0", "")
        notes.append("Null characters, which some programs pad with, were left out.")
    return text, notes


def decode_as(encoding: str, content: bytes) -> str:
    """Return the text in that encoding, with � for each byte that does not belong to it."""
    try:
        return content.decode(encoding, errors="replace")
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"“{encoding}” is no known encoding. Name one such as utf-8 or cp1250.", argument="encoding"
        ) from None
