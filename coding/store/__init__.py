"""A project on disk: its SQLite database and its model files. All SQL lives here.

Enter at `database.Database`, whose `read()` and `write()` yield a connection. Most other modules read and write one
kind of record through that connection: `groups`, `codes`, `responses`, `decisions`, `models` and so on. `backups`,
`restoring`, `archives` and `purging` work on whole databases. The tables are described in `schema.sql`.
"""
