"""The public Python API. It only delegates: the work is done in `coding.workflows`.

Enter at `project.Project`, which inherits some of its methods from `importing`, `reviewing` and `keeping`. Its
attributes, such as `codebook` and `tables`, each have a module of the same name. `imports` and `deleted` are in
`history`, and `memos` is in `quotations`.
"""
