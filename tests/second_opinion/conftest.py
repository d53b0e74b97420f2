import pytest

from tests.tables.studies import import_rows


@pytest.fixture
def few(empty):
    """Four responses with three distinct answers, and a blank one."""
    empty.codebook.add({"Taxes": "Any tax", "Jobs": "", "Health": ""})
    rows = [
        ["1", "lower taxes"],
        ["2", "Lower  taxes"],
        ["3", "jobs and doctors"],
        ["4", "mail kim@example.org"],
        ["5", ""],
    ]
    import_rows(empty, [["id", "text"], *rows])
    return empty
