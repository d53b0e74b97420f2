"""The tables and figures of a paper.

`settings` holds what a user can choose, and `banner.build_tables` works the tables out as the plain records of
`records`. `writing.write_tables` hands them to `workbook`, `word_document` or `figures`, by the file's
suffix. `co_occurrence` and `new_themes` are two further views of the same data.
"""
