"""Statistics on plain arrays, with no knowledge of projects or models.

`metrics` scores suggestions, `agreement` compares coders, `shares` corrects totals by an audit, and `acceptance` bounds
the error of suggestions that nobody reads. `selection` orders responses for reading, and `themes` groups them.
`splits` and `holdout` serve training and searches.
"""
