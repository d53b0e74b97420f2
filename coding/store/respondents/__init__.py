"""Respondents, whom all groups share.

`records` says who they are, `variables` what is known of them, and `exclusions` who is left out of results.
`arrangements` holds how results order and band them.
"""
