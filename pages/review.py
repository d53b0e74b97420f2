from coding.ui import review, session
from coding.ui.card import review_card

space = session.workspace()
if not space.group.codebook:
    session.dead_end("There are no codes to choose from yet.", "themes", "Find themes in the responses, or write codes")
review.prepare_suggestions(space)
review.start_blind_if_due(space)
review_card()
review.about_the_model(space)
