from coding.ui import session
from coding.ui.batch import many_at_once
from coding.ui.review import prepare_suggestions

space = session.workspace()
if not space.group.codebook:
    session.dead_end("There are no codes to choose from yet.", "codebook", "Write or upload a codebook")
prepare_suggestions(space)
many_at_once(space)
