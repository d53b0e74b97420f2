"""Turning any model's raw probabilities into suggested codes with a confidence.

`calibration.Calibration` corrects the probabilities, `code_sets.DecodingRules` chooses the set of codes, and
`known_answers.KnownAnswers` counts how people coded identical answers, which adjusts the confidence.
"""
