"""Counting a group's responses in the database, without reading them."""
