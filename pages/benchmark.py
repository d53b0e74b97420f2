"""Models, Benchmark: the models' results on public data."""

from coding.ui.training.benchmark import benchmark_results

benchmark_results()
