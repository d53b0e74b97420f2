from coding.ui import session
from coding.ui.batch import many_at_once

space = session.workspace()
if not space.group.codebook:
    session.dead_end("There are no codes to choose from yet.", "codebook", "Write or upload a codebook")
many_at_once(space)
