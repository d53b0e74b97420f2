"""Published surveys that people have coded, for the benchmark and for trying the app.

`anes` downloads and reads ANES 2008: start at `anes.download` and `anes.read_group`. `global_concerns.read_survey`
reads four surveys in four languages. To put a survey into a project, see `coding.workflows.importing.samples`.
"""
