"""Blind coding by several coders, and how well they agree.

`assignment.assign_round` shares responses out. `sheets.write_sheet` and `sheets.import_sheet` carry them to a coder on
another computer and back. `agreement.measure_agreement` gives Krippendorff's alpha and Cohen's kappa.
"""
