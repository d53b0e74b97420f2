"""What people and programs write into a cell for yes, no and nothing."""

from string import ascii_lowercase

from coding.domain.tokens import normalize_text

TICKS = {"✓", "✔", "✔\ufe0f", "✅", "☑", "☑\ufe0f", "√", "🗸"}
CROSSES = {"✗", "✘", "✕", "✖", "✖\ufe0f", "❌", "×", "☒"}
"""They mean yes by themselves, and no beside another mark for yes."""
YES_CELLS = {
    *("1", "1.0", "1,0", "1.00", "1,00", "x", "y", "checked", "mentioned", "selected", "quoted", "genannt"),
    *("yes", "ja", "oui", "sí", "si", "sì", "sim", "tak", "ano", "kyllä", "igen", "evet", "да", "是", "はい"),
    # How Excel spells TRUE in its common languages.
    *("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "pravda", "sant", "sand", "sann"),
    *("tosi", "igaz", "doğru", "истина"),
    *TICKS,
    *CROSSES,
}
"""The normalized cells that mean yes in an indicator column."""
NO_CELLS = {
    *("0", "0.0", "0,0", "0.00", "0,00", "n", "unchecked", "not mentioned", "not selected", "not quoted", "☐"),
    *("no", "nein", "non", "não", "nee", "nej", "nei", "nie", "ne", "ei", "nem", "hayır", "нет", "否", "いいえ"),
    *("false", "falsch", "faux", "falso", "onwaar", "fałsz", "nepravda", "falskt", "falsk", "usann", "epätosi"),
    *("hamis", "yanliş", "yanlış", "ложь", "nicht genannt"),
}
"""The normalized cells that mean no in an indicator column."""
MISSING_CELLS = {
    *("", "na", "<na>", "nan", "null", "-", "–", "—"),
    *("#n/a", "#null!", "#nv", "#n/d", "#n/b", "#nul!", "#¡nulo!", "#value!", "#ref!", "#name?", "#div/0!"),  # Excel
    *(".", *(f".{letter}" for letter in ascii_lowercase)),  # SPSS and Stata
}
"""The normalized cells that programs and people write for nothing. In a column of responses they are text."""
BLANK_CELLS = MISSING_CELLS | {"n/a"}
"""The normalized cells that mean missing in a column of numbers or marks. Among names, N/A can be a code."""
_MARKS = YES_CELLS | NO_CELLS | BLANK_CELLS


def is_mark(cell: str) -> bool:
    """Return whether a cell could stand in an indicator column: it says yes, no or nothing."""
    return normalize_text(cell) in _MARKS
