"""Copies of a project: `backups` within its folder, `archives` as single files, and `restoring` from either."""
