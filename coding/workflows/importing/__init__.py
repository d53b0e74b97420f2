"""Importing responses, and any codes that they have, from a table into a project.

Start at `importer.import_parts`. A `columns.Columns` says which column holds what, and `guessing` proposes one.
`parsing` checks a table and turns it into batches, with `codes` for the codes; `importer` then stores the
batches in one transaction. `previewing` shows how they are understood. `samples` loads the sample and ANES 2008.
"""
