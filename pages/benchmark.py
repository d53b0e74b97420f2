from coding.ui.training.benchmark import benchmark_results

benchmark_results()
