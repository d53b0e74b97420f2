"""The Models and Benchmark pages.

`form` starts a training or loads a model file, and `job_progress` follows the training. `model_list` shows the models,
with `model_details` and `search_progress` for each. `benchmark` shows the benchmark's results.
"""
