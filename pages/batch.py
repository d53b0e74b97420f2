from coding.ui.common import session
from coding.ui.review.batch import many_at_once
from coding.ui.review.page import prepare_suggestions

space = session.require_workspace()
if not space.group.codebook:
    session.stop_with_link("There are no codes to choose from yet.", "codebook", "Write or upload a codebook")
prepare_suggestions(space)
many_at_once(space)
