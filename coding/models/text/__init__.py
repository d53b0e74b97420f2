"""Turning text into numbers, for all kinds of model.

`embeddings.Embeddings` gives a cached vector for each text, and `encoder.TextEncoder` a vector for each sub-word.
`language.encoder_for` chooses the pretrained encoder, `downloads` finds or fetches its weights, and `pretrained` loads
them. `word_vectors.word_vectors` trains or reads the word vectors of the older kinds.
"""
