"""The quick model, which needs no coded response and trains in seconds.

Enter through `model.QuickModel`. `code_similarity` gives its starting scores from the codebook's words, `ngrams` its
sparse features, and `solver` the regression that corrects those scores.
"""
