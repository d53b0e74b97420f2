"""Review, One at a time: code responses on the review card."""

from coding.ui.audit.rounds import show_margin_beside_card
from coding.ui.common import session
from coding.ui.review import page
from coding.ui.review.component import review_card

workspace = session.require_workspace()
if not workspace.group.codebook:
    session.stop_with_link(
        "There are no codes to choose from yet.", "themes", "Find themes in the responses, or write codes"
    )
page.prepare_suggestions(workspace)
page.start_blind_if_due(workspace)
show_margin_beside_card(workspace)
review_card()
page.show_model_advice(workspace)
