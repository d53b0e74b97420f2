"""A project on disk: its SQLite database and its model files. All SQL lives here.

Enter at `database.Database`, whose `read()` and `write()` yield a connection. Most other modules read and write one
kind of record through that connection: `groups`, `codes`, `responses`, `decisions`, `models` and so on. The package
`respondents` holds their records, and `history` what can be taken back. `purging` and the package `copies` (backups,
archives and restoring) work on whole databases. `schema.sql` describes the tables, and `migrations` the older ones.
"""
