"""File formats: reading a user's file into a table of text, and writing tables and charts.

To read, call `reading.read_table`. It recognises the kind of file, hands it to `delimited`, `workbooks`, `spss_stata`
or `json_lines`, and returns a `table.Table`. `grids` finds the table in a sheet, and `numbers` reads a column's
numbers. To write, call `writers.datasets.write_dataset` for labelled variables, or use `writers.rows` for plain rows.
`word_chart` draws an explanation. Nothing here knows about projects.
"""
