"""Downloading, reading and loading ANES 2008."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from coding import SurveyCoderError
from coding.samples import anes
from tests.surveys import exported, read_csv

SIZES = [(238, 27, 34), (288, 30, 29), (4393, 445, 33), (4672, 482, 34), (2100, 205, 26), (8399, 830, 71)]
SIZES += [(2096, 208, 9), (2094, 211, 11), (2094, 205, 14), (2092, 214, 9)]


@pytest.fixture
def mirror(shared, tmp_path):
    """A copy of the files, and a local server for it."""
    folder = shutil.copytree(shared / "anes2008", tmp_path / "served", copy_function=shutil.copyfile)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize(("number", "name"), list(enumerate(anes.group_names(), 1)))
def test_each_group_has_its_rows_split_and_names(shared, number, name):
    folder = shared / "anes2008"
    group = anes.read_group(folder, name)
    test = anes.fixed_test_rows(folder, name)
    assert (len(group.responses), test.sum(), len(group.codebook)) == SIZES[number - 1]
    training = [response.text for response, held in zip(group.responses, test, strict=True) if not held]
    assert sorted(training) == sorted(
        row["verbatim"] for row in read_csv(folder / f"traintest_data/dataset{number}_Xtrain.csv")
    )
    listed = [
        row for row in read_csv(folder / "code_names.csv") if row["dataset"] == str(number) and row["column"] != "91"
    ]
    assert [(code.name, "inferred" in code.definition) for code in group.codebook] == [
        (row["name"], row["name_origin"] == "model-inferred") for row in listed
    ]


def test_loading_leaves_the_test_rows_to_review(shared, empty):
    empty.load_anes(["general-election", "cheney"], shared / "anes2008" / "clean_data")
    records = exported(empty.in_group("general-election"))
    assert [record["question"] for record in records] == ["obama-won"] * 101 + ["mccain-lost"] * 137
    assert sum(record["codes"] is None and bool(record["kept"]["anes_codes"]) for record in records) == 27


def test_download_checks_and_keeps_the_files(mirror, tmp_path):
    folder = anes.download(anes.group_names(), source=mirror[1], folder=tmp_path / "got")
    assert len(anes.read_group(folder, "party").responses) == 4393
    assert anes.download(["party"], source=mirror[1] + "gone/", folder=folder) == folder


def test_a_changed_or_missing_download_is_refused(mirror, tmp_path):
    with (mirror[0] / "clean_data/dataset1.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(SurveyCoderError, match="checksum"):
        anes.download(["general-election"], source=mirror[1], folder=tmp_path / "got")
    assert not [path for path in (tmp_path / "got").rglob("*") if path.is_file()]
    with pytest.raises(SurveyCoderError, match="could not be downloaded"):
        anes.download(["party"], source=mirror[1] + "gone/", folder=tmp_path / "got")


def test_a_wrong_folder_or_file_is_named(empty, tmp_path):
    with pytest.raises(SurveyCoderError, match=r"has no clean_data/dataset3\.csv"):
        empty.load_anes("party", tmp_path)
    (tmp_path / "dataset3.csv").write_text("caseID,verbatim,1\n1,text,0\n")
    with pytest.raises(SurveyCoderError, match="not the published file"):
        empty.load_anes("party", tmp_path)
    assert not empty.folder.exists()
