"""Masking likely e-mail addresses and phone numbers in a text. Names and street addresses are not detected."""

import re

_EMAIL_MASK = "[e-mail]"
_PHONE_MASK = "[phone]"
_MIN_PHONE_DIGITS = 7  # a shorter number is left as it is

_EMAIL = re.compile(
    r"""(?<![\w.%+'-]) [\w.%+'-]{1,64} (?:\ ?@\ ?|\s?[(\[]at[)\]]\s?) [\w-]{1,63} (?:\.[\w-]{1,63})* \.[^\W\d_]{2,}""",
    re.VERBOSE,
)
_PHONE_CANDIDATE = re.compile(
    r"""(?<![\d$€£+]) (?<!\d[.:/-]) (?<!\b0,) (?:\+\ ?|\(\+?)?              # not within a sum or another number
        \d (?: [\d()] | [ ./\u2010-\u2013\xa0-]{1,3}(?=[\d(]) ){5,80} \d  (?![\d%€]|:\d)
    """,
    re.VERBOSE,
)
_NOT_A_PHONE = re.compile(
    r"""\d{4}[-./]\d\d?[-./]\d\d?(\ \d+)?  |  \d\d?[-./]\d\d?[-./](19|20)\d\d(\ \d+)?  # a date
      | (19|20)\d\d([ \u2010-\u2013/-]+(19|20)\d\d)+                                   # years
      | \d+\.\d+  |  \d{1,3}([. ]\d{3})*[. ]000  |  [1-9]\d{0,3}0000+                 # a decimal, or a round sum
    """,
    re.VERBOSE,
)


def mask_contacts(text: str) -> str:
    """Return the text with `[e-mail]` and `[phone]` in place of likely e-mail addresses and phone numbers."""
    without_emails = _EMAIL.sub(_EMAIL_MASK, text)
    return _PHONE_CANDIDATE.sub(_mask_if_phone, without_emails)


def _mask_if_phone(match: re.Match[str]) -> str:
    candidate = match[0]
    digit_count = sum(map(str.isdigit, candidate))
    if digit_count >= _MIN_PHONE_DIGITS and not _NOT_A_PHONE.fullmatch(candidate):
        return _PHONE_MASK
    return candidate
