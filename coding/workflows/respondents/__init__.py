"""Working on respondents by id, across groups and waves.

`variables.join_variables` adds weights and other variables. `exclusion.exclude` leaves respondents out of results,
and `exclusion.include` brings them back. `erasing.purge` erases them for good. Each takes a `Scope`, which
`exclusion.resolve_scope` makes from names. `lookup` lists the waves, the variables and who is excluded.
"""
