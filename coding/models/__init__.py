"""The models that suggest codes. They know nothing of projects or of the database.

`base.protocol` says what every model offers, and `kinds.registry` lists the kinds. `search` chooses settings,
`decoding` turns probabilities into sets of codes, and `trained.predictor` loads a stored model for use.
"""
