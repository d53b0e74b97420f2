"""The pages that show why a model suggests what it does.

`inspect` explains one response or one code, and `what_if` follows edits to a text. Both use the widgets in `pickers`.
"""
