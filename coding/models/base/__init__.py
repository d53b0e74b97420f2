"""What every kind of model is built on.

Start with `protocol.Model`, the interface that a kind implements, and `training_set.TrainingSet`, which it is fitted
to. `settings` declares each kind's settings. `cache`, `storage`, `batches` and `torch_utils` are shared tools.
"""
