"""The quick model, which needs no coded response and trains in seconds.

Enter through `model.QuickModel`, which has one of two scorers. `clause_scorer` corrects the codebook's `first_guess`
with `ridge` regressions on whole answers and on their `clauses`. `regression` takes over when thousands are coded, or
when there is no encoder.
"""
