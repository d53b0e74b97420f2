"""The app's first page, and its page for backups.

`home` starts and opens projects, and `overview` shows how far the open project has got. `backups` holds the forms for
backups and archives, and `accounts` the form for a lab server's accounts.
"""
