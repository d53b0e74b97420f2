import pytest

from tests.surveys import write_csv


@pytest.fixture
def csv_file(tmp_path):
    """A function that writes lines of comma-separated cells to a file, and returns its path."""

    def write(*lines, name="data.csv"):
        return write_csv(tmp_path / name, [line.split(",") for line in lines])

    return write


@pytest.fixture
def three(empty, csv_file):
    """A project with three responses, coded Tax, Fees and Roads."""
    file = csv_file("id,text,codes", "1,tax is high,Tax", "2,fees are high,Fees", "3,potholes,Roads")
    empty.import_file(file, "text", id="id", codes="codes")
    return empty


def codes_of(project):
    """Return each response's final codes, joined by semicolons, or None where it has none yet."""
    names_of = project.group().codebook.names_of
    return [";".join(names_of(standing.codes)) if standing.decided else None for _, standing, *_ in project.responses()]


def texts_of(project):
    return [entry.response.text for entry in project.responses()]
