"""The statistics of a random sample that is drawn in rounds. `docs/statistical-methods.md` gives the formulas.

`drawing` chooses a round, and `design` combines the rounds into one weight for each row. `estimator` then gives
shares, `survey_design` adds the survey's own sampling error, `comparisons` tests subgroups, `planning` says what
more reading would buy, and `acceptance` bounds the quality of the predictions that nobody has read. `intervals` holds
what they share.
"""
