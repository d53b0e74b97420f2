"""Finding the table in a grid of cells, as people lay sheets out.

Start at `table_detection.find_table`. `headers` reads a header of several rows, and `footers` finds notes and totals.
"""
