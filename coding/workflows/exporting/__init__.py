"""Writing a project's codes to files for analysis.

Enter at `exports`: `EXPORTS` lists every export, and `write_export` writes one. Each export has a module of its own
(`by_response`, `by_respondent`, `history`, `regression`), and `columns` holds what they share. The file formats
themselves are in `coding.formats.dataset_writers`.
"""
