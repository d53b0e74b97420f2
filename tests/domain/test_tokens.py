import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding.domain.tokens import changed_words, split_terms, split_words, without_word


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I DON'T LIKE HIM// SKIP IT//", ["i", "don't", "like", "him", "skip", "it"]),
        ("lobbyist/state senater\\dk", ["lobbyist", "state", "senater", "dk"]),
        ("the rep. party,too", ["the", "rep", ".", "party", ",", "too"]),
        ("don’t pay $2,500.50", ["don't", "pay", "$", "2,500.50"]),
        ("💩 taxes 🤦🏼‍♂️ jobs", ["💩", "taxes", "🤦🏼‍♂️", "jobs"]),
        ("cafe\u0301 café", ["café", "café"]),
        ("房价太高", ["房", "价", "太", "高"]),
        ("الضرائب مرتفعة", ["الضرائب", "مرتفعة"]),
        (" \n", []),
    ],
)
def test_terms(text, expected):
    assert split_terms(text) == expected


@given(st.text() | st.text("İa '’./\u0301\u200d1"))
def test_spans_are_those_of_the_text_as_typed(text):
    words = split_words(text)
    assert [text[word.start : word.end] for word in words] == [word.text for word in words]
    assert len(words) == len(split_terms(text))


@pytest.mark.parametrize(
    ("text", "position", "expected"),
    [
        ("gay rights issues", 1, "gay issues"),
        ("a b", 0, "b"),
        ("a b", 1, "a"),
        ("tax,jobs", 1, "tax jobs"),
        ("no tax.", 2, "no tax"),
    ],
)
def test_removing_a_word(text, position, expected):
    assert without_word(text, split_words(text)[position]) == expected


def test_changed_words():
    assert changed_words("gay rights in the party", "Gay in the big party") == ({1}, {3})
