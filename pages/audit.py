"""Reliability, Audit: check a random sample of the model's suggestions."""

from coding.ui.audit.page import show_audit_page
from coding.ui.common import session

workspace = session.require_workspace()
if not workspace.group.active_model:
    session.stop_with_link("An audit checks a model, and the group has none yet.", "models", "Train or load a model")
show_audit_page(workspace)
