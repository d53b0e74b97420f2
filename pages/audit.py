from coding.ui.audit.page import audit_page
from coding.ui.common import session

space = session.workspace()
if not space.group.active_model:
    session.dead_end("An audit checks a model, and the group has none yet.", "models", "Train or load a model")
audit_page(space)
