"""A language model as a second opinion: connecting with consent, a trial, the full run, and help with the codebook.

Every request goes through `connecting.open_chat`, which asks for consent. `running` stores the replies, and
`suggestions.opinions` hands them to the models. `record` says what was asked of whom.
"""
