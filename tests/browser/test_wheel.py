import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

from tests.browser.installed import does_the_main_job
from tests.surveys import ROOT


def test_the_wheel_holds_the_whole_app(browser, tmp_path, encoder):
    """Its new environment borrows this one's libraries. `tests/performance/installs.py` installs those too."""
    (folder := tmp_path / "a place é").mkdir()
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    [wheel] = folder.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"coding"}
    assert "coding/py.typed" in names

    venv.create(place := folder / "env")
    paths = sysconfig.get_paths("venv", {"base": place, "platbase": place})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python, command = (f"{paths['scripts']}/{name}{'.exe' * (os.name == 'nt')}" for name in ("python", "survey-coder"))
    install = ["--python", python, "install", "--quiet", "--no-deps", "--no-index", "--ignore-installed", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    where = subprocess.check_output([python, "-X", "utf8", "-I", "-c", "import coding; print(coding.__file__)"])
    assert where.decode().startswith(str(place))
    does_the_main_job(command, folder, browser.new_page(viewport={"width": 1366, "height": 768}))
