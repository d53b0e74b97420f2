"""What every layer needs from the computer that it runs on.

`environment` says where projects live and whether this is a lab server, and `paths` where the app's files are.
`drafts.draft_of` writes a file whole or not at all. `error_log.log_error` records an error that is not shown.
"""
