"""A trained model of any kind, with its calibration and its scores.

`predictor.Predictor` loads a model and explains its suggestions. `suggester.Suggester` chooses codes from
probabilities, `evaluation.evaluate` scores and calibrates a model, and `metadata` is what is stored about it.
"""
