"""The audit in the app: `page` draws its rounds, `acceptance` accepts unread, and `rounds` follows it in Review."""
