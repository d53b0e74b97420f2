"""Finding what is likely an e-mail address or a phone number. Names and street addresses are beyond it."""

import re

EMAIL, PHONE = "[e-mail]", "[phone]"

_EMAIL = re.compile(
    r"""(?<![\w.%+'-]) [\w.%+'-]{1,64} (?:\ ?@\ ?|\s?[(\[]at[)\]]\s?) [\w-]{1,63} (?:\.[\w-]{1,63})* \.[^\W\d_]{2,}""",
    re.VERBOSE,
)
_DIGITS = re.compile(
    r"""(?<![\d$€£+]) (?<!\d[.:/-]) (?<!\b0,) (?:\+\ ?|\(\+?)?              # not within a sum or another number
        \d (?: [\d()] | [ ./\u2010-\u2013\xa0-]{1,3}(?=[\d(]) ){5,80} \d  (?![\d%€]|:\d)
    """,
    re.VERBOSE,
)
_SOMETHING_ELSE = re.compile(
    r"""\d{4}[-./]\d\d?[-./]\d\d?(\ \d+)?  |  \d\d?[-./]\d\d?[-./](19|20)\d\d(\ \d+)?  # a date
      | (19|20)\d\d([ \u2010-\u2013/-]+(19|20)\d\d)+                                   # years
      | \d+\.\d+  |  \d{1,3}([. ]\d{3})*[. ]000  |  [1-9]\d{0,3}0000+                 # a decimal, or a round sum
    """,
    re.VERBOSE,
)


def mask_contacts(text: str) -> str:
    return _DIGITS.sub(_phone, _EMAIL.sub(EMAIL, text))


def _phone(match: re.Match[str]) -> str:
    likely = sum(map(str.isdigit, match[0])) >= 7 and not _SOMETHING_ELSE.fullmatch(match[0])
    return PHONE if likely else match[0]
