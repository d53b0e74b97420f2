"""What can be taken back: the record of `imports`, the `deletions` that can be recovered, and the `removal` of rows."""
