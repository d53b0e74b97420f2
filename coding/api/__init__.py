"""The public Python API. It only delegates: the work is done in `coding.workflows`.

Enter at `project.Project`. Its attributes `codebook`, `models`, `coders`, `audit` and `respondents` each have a module
of the same name.
"""
