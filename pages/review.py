from coding.ui.common import session
from coding.ui.review import page
from coding.ui.review.component import review_card

space = session.require_workspace()
if not space.group.codebook:
    session.stop_with_link(
        "There are no codes to choose from yet.", "themes", "Find themes in the responses, or write codes"
    )
page.prepare_suggestions(space)
page.start_blind_if_due(space)
review_card()
page.about_the_model(space)
