"""Importing responses, and any codes that they have, from a table into a project.

Start at `importer.import_table`. A `columns.Columns` says which column holds what, and `guessing.guess_columns`
proposes one. `parsing` checks the table and turns it into batches, with `existing_codes` for the codes; `importer`
then stores the batches in one transaction. `samples` loads the built-in sample and ANES 2008.
"""
