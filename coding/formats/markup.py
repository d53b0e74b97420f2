"""Keeping users' text fit for XML, which Word, Excel, SVG and REFI-QDA files are made of."""

import re

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """Return the text with a space in place of each character that XML cannot hold. Its length stays the same."""
    return _NOT_IN_XML.sub(" ", text)
