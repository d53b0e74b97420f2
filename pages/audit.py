from coding.ui import session
from coding.ui.audit import audit_page

space = session.workspace()
if not space.group.active_model:
    session.dead_end("An audit checks a model, and the group has none yet.", "models", "Train or load a model")
audit_page(space)
