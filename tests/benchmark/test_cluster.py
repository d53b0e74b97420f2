"""On a real local Dask cluster."""

import psutil
import pytest

from coding import Search, SurveyCoderError, benchmark_anes
from tests.models.test_search import search, without_times


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        yield cluster


def test_a_search_survives_a_killed_worker(cluster):
    killed = []

    def kill_one(done, message):
        busy = [state.name for state in list(cluster.scheduler.workers.values()) if state.processing]
        if done > 0.3 and busy and not killed:
            killed.append(psutil.Process(cluster.workers[busy[0]].pid))
            killed[0].kill()

    trials = search(plan=Search(12, scheduler=cluster.scheduler_address), progress=kill_one)[1]
    psutil.wait_procs(killed, timeout=10)
    assert killed
    assert not killed[0].is_running()
    assert without_times(trials) == without_times(search(plan=Search(12))[1])


def test_benchmark_cells_give_the_same_figures_there(cluster, shared, tmp_path):
    cells = {"data": shared / "anes2008", "groups": ["cheney", "roberts"], "models": ["unigram"]}
    on_cluster = benchmark_anes(tmp_path / "there", scheduler=cluster.scheduler_address, **cells)
    local = benchmark_anes(tmp_path / "here", **cells)
    assert on_cluster.means("unigram") == local.means("unigram")
    assert on_cluster.means("unigram")[0] == 2


def test_a_bad_address_gets_a_message(cluster):
    with pytest.raises(SurveyCoderError, match="No Dask scheduler"):
        search(plan=Search(1, scheduler="nonsense://127.0.0.1"))
