"""Using a group's models: their suggestions, their explanations, and the search for similar responses.

`stored_models` finds and opens models, and `predicting` stores their suggestions. `training_data` reads what people
have coded. `similarity` and `text_vectors` compare responses by meaning, and `code_profile` sums up one code.
"""
