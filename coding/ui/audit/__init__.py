"""The Audit page. Enter at `page.audit_page`."""
