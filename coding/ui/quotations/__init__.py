"""Quotations and memos, as the review card, Browse and Results offer them."""
