"""Quotations and memos: `marking` stores and lists them, and `proposals` finds answers that are worth quoting."""
