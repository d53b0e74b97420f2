"""Models, Benchmark: the models' results on public data."""

from coding.ui.training.benchmark import show_benchmark_results

show_benchmark_results()
