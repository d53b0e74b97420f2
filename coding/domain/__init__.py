"""The ideas of survey coding, as plain data and rules. Nothing here reads a file or fits a model.

Start with `responses`, `codebook`, `groups` and `decisions`. `resolution.resolve_standing` works out a response's
final codes from its decisions, and `changes` carries old decisions over to a changed codebook. `errors` holds every
error that users see, and `limits` the largest data that the product takes.
"""
