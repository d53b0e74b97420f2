"""Review, Many at once: confirm a screenful of responses together."""

from coding.ui.common import session
from coding.ui.review.batch import batch_page
from coding.ui.review.page import prepare_suggestions

workspace = session.require_workspace()
if not workspace.group.codebook:
    session.stop_with_link("There are no codes to choose from yet.", "codebook", "Write or upload a codebook")
prepare_suggestions(workspace)
batch_page(workspace)
