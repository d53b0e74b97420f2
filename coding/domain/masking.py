"""Masking likely e-mail addresses and phone numbers in a text. Names and street addresses are not detected."""

import re

_EMAIL_MASK = "[e-mail]"
_PHONE_MASK = "[phone]"
_MIN_PHONE_DIGITS = 7  # a shorter number is left as it is
_MIN_QUOTED_WORDS = 3  # in a row, for a note to count as quoting a longer text

_WORD = re.compile(r"\w+")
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


class MaskedText:
    """A text without its contact details, which can say where each place of the original has gone."""

    def __init__(self, original: str) -> None:
        masks = [(*match.span(), _EMAIL_MASK) for match in _EMAIL.finditer(original)]
        without_emails = _EMAIL.sub(lambda match: "x" * len(match[0]), original)
        phones = _PHONE_CANDIDATE.finditer(without_emails)
        masks += [(*match.span(), _PHONE_MASK) for match in phones if _mask_if_phone(match) == _PHONE_MASK]
        self._masks = sorted(masks)
        self.text = original
        for start, end, mask in reversed(self._masks):
            self.text = self.text[:start] + mask + self.text[end:]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return where a passage of the original lies now. One that cuts into a contact takes in its whole mask."""
        new_start = start
        new_end = end
        for mask_start, mask_end, mask in self._masks:
            growth = len(mask) - (mask_end - mask_start)
            if mask_end <= start:
                new_start += growth
            elif mask_start < start:
                new_start -= start - mask_start
            if mask_start < end:
                new_end += growth + max(mask_end - end, 0)
        return new_start, new_end


def shared_passages(note: str, text: str) -> list[tuple[int, int]]:
    """Return the start and end of each run of words in a note that quotes a text: several words, or the whole of it."""
    note_words = list(_WORD.finditer(note))
    text_words = [word.casefold() for word in _WORD.findall(text)]
    width = min(_MIN_QUOTED_WORDS, len(text_words))
    runs = {tuple(text_words[first : first + width]) for first in range(len(text_words) - width + 1)}
    passages: list[tuple[int, int]] = []
    for first in range(len(note_words) - width + 1 if width else 0):
        window = note_words[first : first + width]
        if tuple(word[0].casefold() for word in window) in runs:
            start = passages.pop()[0] if passages and passages[-1][1] >= window[0].start() else window[0].start()
            passages.append((start, window[-1].end()))
    return passages
