"""The steps that bring an older project up to date. Each module turns one released format into the next.

A step describes the tables as they were in its own time, so it uses nothing else of the store. `schema.MIGRATIONS`
lists the steps.
"""
