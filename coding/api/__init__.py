"""The public Python API. It only delegates: the work is in `coding.workflows`."""
