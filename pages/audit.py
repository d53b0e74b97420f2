"""Reliability, Audit: code a random sample in rounds, and accept the rest on its strength."""

from coding.ui.audit.page import show_audit_page
from coding.ui.common import session

workspace = session.require_workspace()
if not workspace.group.codebook:
    session.stop_with_link("There are no codes to give yet.", "themes", "Find themes in the responses, or write codes")
show_audit_page(workspace)
