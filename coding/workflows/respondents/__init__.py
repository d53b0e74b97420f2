"""Working on respondents by id, across groups and waves.

`joining.join_variables` adds weights and other variables. `exclusion.exclude` leaves respondents out of results, and
`exclusion.include` brings them back. `erasing.purge` erases them for good. Each takes a `Scope`, which
`choosing.resolve_scope` makes from names. `columns` reads ids and variables from a file, `variables` stores them, and
`lookup` lists the waves, the variables and who is excluded.
"""
