"""The studies of the audit: what a decision is worth, and whether the intervals and bounds hold.

`study` replays the whole sequence hundreds of times on the arrays of `simulation`. `workflow_study` does it once
through the command line, with the default model. `report` writes the tables of both.
"""
