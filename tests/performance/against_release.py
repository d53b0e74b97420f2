"""Import beside the release of format 3, and the migration of what that release imported, at 1,000,000 responses.

    python -m tests.performance.against_release CHECKOUT_OF_055c1a7 [ROWS]

It exits with 1 if an import is over 1.3 times as slow, or if the migration takes 4 GB or loses anything to a kill.
"""

import filecmp
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.performance.measuring import large_file, measured
from tests.surveys import ROOT

MOST_RATIO = 1.3
MOST_GIGABYTES = 4
REPEATS = 2


def succeeded(*arguments, checkout=ROOT):
    run = measured(*arguments, checkout=checkout)
    assert run.status == 0, run.said
    return run


def import_ratio(title, folder, file, release, *options):
    """Import with each version in turn, and compare their best times. The release's project stays in `old`."""
    seconds = {"old": [], "new": []}
    for _ in range(REPEATS):
        for name, checkout in (("old", release), ("new", ROOT)):
            shutil.rmtree(folder / name, ignore_errors=True)
            run = succeeded("import", folder / name, file, "--text=text", "--id=id", *options, checkout=checkout)
            seconds[name].append(run.seconds)
    old, new = min(seconds["old"]), min(seconds["new"])
    print(f"Import, {title}: {new:.1f} s against {old:.1f} s, a ratio of {new / old:.2f}.", flush=True)
    return new / old


def migrates_whole(folder, release):
    project = folder / "old"
    succeeded("export", project, folder / "before.csv", checkout=release)
    opening = subprocess.Popen([sys.executable, "-m", "coding", "imports", "list", project], cwd=ROOT)
    while not (project / "project.sqlite-journal").exists():
        time.sleep(0.01)
    time.sleep(0.5)
    assert opening.poll() is None, "the migration ended before it could be killed"
    opening.kill()
    opening.wait()
    run = succeeded("imports", "list", project)
    succeeded("export", project, folder / "after.csv")
    is_same = filecmp.cmp(folder / "before.csv", folder / "after.csv", shallow=False)
    print(f"Migration after a kill: {run.seconds:.1f} s and {run.gigabytes:.2f} GB. The same export: {is_same}.")
    return is_same and run.gigabytes < MOST_GIGABYTES


def main(release, rows=1_000_000):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        coded = large_file(folder / "coded.csv", int(rows) // 10, coded=int(rows))
        file = large_file(folder / "in.csv", int(rows))
        ratios = [
            import_ratio("a tenth as many, all coded", folder, coded, release, "--codes=codes"),
            import_ratio("texts alone", folder, file, release),
            import_ratio("with a variable and 2,000 coded", folder, file, release, "--codes=codes", "--keep=age"),
        ]
        return int(not migrates_whole(folder, release) or max(ratios) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
