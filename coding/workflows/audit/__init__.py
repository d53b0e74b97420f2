"""Audits: a random sample, coded blind, that measures the errors of a model's frozen predictions.

`sampling` plans, draws and abandons an audit. `frames` reads a complete one as arrays. `auto_accept` accepts
predictions unread on its strength. The shares that an audit corrects are in `coding.workflows.results`.
"""
