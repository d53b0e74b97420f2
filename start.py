"""Set Survey Coder up and open it: `python start.py`. To run the tests instead: `python start.py test`.

Standard library only, and in syntax old enough to tell the user of an old Python what is wrong.
"""

import hashlib
import os
import platform
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LONGEST_WINDOWS_ROOT = 60
"""Windows allows paths of 260 characters, and the longest file of PyTorch takes about 190 of them below this folder."""


def choose_environment_folder(root: Path, system: str) -> Path:
    """Return the place of the private environment: in this folder, unless its path is too long for Windows."""
    if system != "Windows" or len(str(root)) <= LONGEST_WINDOWS_ROOT:
        return root / ".venv"
    return Path.home() / ".survey-coder" / hashlib.sha256(os.fsencode(root)).hexdigest()[:8]


VENV = choose_environment_folder(ROOT, platform.system())
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
REQUIREMENTS = ROOT / "requirements.txt"
STAMP = VENV / "survey-coder-installed"
"""Marks a finished install. It is written last, so one that was cut short is done again; pip skips what is there."""
CPU_TORCH = "https://download.pytorch.org/whl/cpu"
NEWEST_PYTHON = (3, 15)
"""The newest Python for which every pin has a build."""
OLDEST_MACOS = 14
"""The oldest macOS for which PyTorch has a build."""
PYTEST_OPTIONS = ("--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder")


def install_fingerprint() -> str:
    """Return a hash that changes when the pins change or the folder moves."""
    content = REQUIREMENTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    return hashlib.sha256(content).hexdigest()


def run_pip(*arguments: str, quiet: bool = False) -> bool:
    """Run pip in the private environment, and return whether it succeeded."""
    output = subprocess.DEVNULL if quiet else None
    command = [str(PYTHON), "-m", "pip", "--disable-pip-version-check", *arguments]
    return PYTHON.exists() and subprocess.call(command, stdout=output, stderr=output) == 0


def is_half_installed() -> bool:
    """Return whether pip was stopped while it unpacked a package, which it would then take for whole."""
    return any(not (info / "RECORD").exists() for info in VENV.glob("**/site-packages/*.dist-info"))


def install_cpu_torch() -> None:
    """Try to install the small, processor-only build of torch.

    On Linux, PyPI's torch comes with several gigabytes of CUDA. If the small build cannot be had, PyPI's will do.
    """
    lines = REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    pins = [line.replace(";", "+cpu;") for line in lines if line.startswith("torch==")]  # pip picks this Python's
    if not run_pip("show", "torch", quiet=True):
        print("Looking for the small, processor-only build of PyTorch (about 200 MB) ...", flush=True)
        command = ["install", "--no-deps", "--retries", "1", "--timeout", "20", *pins]
        if not run_pip(*command, quiet=True):  # an institution's own index may have it
            run_pip(*command, "--index-url", CPU_TORCH)


def suggest_remedy() -> str:
    """Return what to do about a failed install. Trying again is of no use where the libraries have no build."""
    if platform.system() == "Darwin" and platform.machine() != "arm64":
        return (
            "PyTorch has no build for Intel Macs. If this Mac has an Apple chip, install Python from python.org; "
            "otherwise use another computer, or a lab server (docs/server.md)."
        )
    if platform.system() == "Darwin" and int(platform.mac_ver()[0].split(".")[0] or OLDEST_MACOS) < OLDEST_MACOS:
        return f"PyTorch needs macOS {OLDEST_MACOS} or newer. Update macOS, then run the same command again."
    if sys.maxsize < 2**32 or sysconfig.get_platform() == "win-arm64":
        return f"The libraries have no build for this kind of Python. Delete {VENV} and use the 64-bit one (x86-64)."
    if sys.version_info[:2] > NEWEST_PYTHON:
        return "This Python may be too new for the libraries. Delete {} and use Python {}.{}.".format(
            VENV, *NEWEST_PYTHON
        )
    return (
        "Check the internet connection and the free disk space, then run the same command again: it carries on "
        "where it stopped."
    )


def libraries_load() -> bool:
    """Load each library once, and print the remedy for any that fails, such as PyTorch without Visual C++."""
    return subprocess.call([str(PYTHON), "-m", "coding", "doctor", "--libraries-only"]) == 0


def set_up() -> None:
    """Make the private environment and install everything, unless that is done already."""
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text(encoding="utf-8") == install_fingerprint():
        return
    print("Setting Survey Coder up. This takes a few minutes and about 2 GB, once.", flush=True)
    print(f"\n[1/3] Making a private Python environment in {VENV}", flush=True)
    if not run_pip("--version", quiet=True) or is_half_installed():
        try:
            venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
        except (OSError, subprocess.CalledProcessError, SystemExit):
            sys.exit(
                f"The folder {VENV} could not be made. Check that you may write there. On Debian or Ubuntu, first "
                "run: sudo apt install python3-venv"
            )
    print("\n[2/3] Installing the libraries", flush=True)
    if platform.system() == "Linux":
        install_cpu_torch()
    installed = run_pip("install", "-r", str(REQUIREMENTS))
    if installed:
        print("\n[3/3] Installing Survey Coder", flush=True)
    if not (installed and run_pip("install", "--no-deps", "--editable", str(ROOT))):
        sys.exit("\nThe install did not finish; the lines above say why. " + suggest_remedy())
    if not libraries_load():
        sys.exit("\nThe libraries are installed, but one cannot be loaded. Do as it says above, then run this again.")
    STAMP.write_text(install_fingerprint(), encoding="utf-8")


def main(arguments: "list[str]") -> int:
    """Set up, then run the tests or pass the arguments to the command. Return the exit status."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Survey Coder needs Python 3.11 or newer, and this is {platform.python_version()}. See python.org.")
    if arguments[:1] != ["doctor"] or not PYTHON.exists():  # the doctor is for an installation that does not work
        set_up()
    if arguments[:1] == ["setup"]:
        return 0
    if arguments[:1] == ["test"]:
        return subprocess.call([str(PYTHON), "-m", "pytest", *PYTEST_OPTIONS, *arguments[1:]], cwd=ROOT)
    command = [str(PYTHON), "-m", "coding", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that stopping this process stops the app
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run the same command again to carry on.")
