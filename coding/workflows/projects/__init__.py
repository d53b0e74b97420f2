"""Whole projects, and who may open them.

`listing` finds and names projects, and `question_groups` looks up their groups. `summary` counts how far the coding
has got, `next_step.choose_next_step` says what to do next, and `bookmarks` keeps where each coder stopped. `backups`
makes and restores backups and archives. `accounts` holds a lab server's accounts and logins. `installation` has
the checks of `survey-coder doctor`.
"""
