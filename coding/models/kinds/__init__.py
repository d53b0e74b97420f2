"""The kinds of model, each of which implements `coding.models.base.protocol.Model`.

Enter through `registry`, which lists the kinds and imports one only when it is used. `quick` and `tuned` are the
defaults. `linear`, `recurrent`, `mean_vectors` and `plain_encoder` are the models of the paper and the poster, and
`presets` holds the paper's settings.
"""
