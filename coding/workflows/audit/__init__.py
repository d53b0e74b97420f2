"""The audit: one random sample, drawn in rounds and coded blind, that both teaches a model and corrects it.

`sampling` draws and abandons a round, and `copies` gives a drawn answer's codes to everybody who gave it. `state`
reads the rounds and people's codes as arrays, and `predictions` adds a held-out prediction for every response.
`auto_accept` accepts predictions unread. The shares that rest on all this are in `coding.workflows.results`.
"""
