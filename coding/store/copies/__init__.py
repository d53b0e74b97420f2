"""Copies of a project: `backups` within its folder, `archives` that travel, and `restoring` from either."""
