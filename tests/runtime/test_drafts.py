import subprocess
import sys

import pytest

from coding.runtime.drafts import draft_in, draft_of


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "codes.csv"
    target.write_text("old")
    with pytest.raises(ZeroDivisionError), draft_of(target) as draft:
        draft.write_text("half")
        raise ZeroDivisionError
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_killed_process_s_draft_is_deleted_and_a_living_one_s_is_not(tmp_path):
    script = "import os, pathlib, sys; from coding.runtime.drafts import draft_in\n"
    script += "with draft_in(pathlib.Path(sys.argv[1])) as draft: draft.mkdir(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert len(list(tmp_path.iterdir())) == 1
    with draft_in(tmp_path) as living:
        living.write_text("under way")
        with draft_of(tmp_path / "other") as other:
            other.write_text("whole")
        assert set(tmp_path.iterdir()) == {living, tmp_path / "other"}
