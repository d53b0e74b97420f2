from coding.domain.errors import SurveyCoderError
from coding.ui.common import session
from coding.ui.common.safe_text import say
from coding.ui.results import shares

space = session.workspace()
if not space.group.codebook:
    session.dead_end("There are no codes to count yet.", "codebook", "Write or upload a codebook")
if space.blindfold.waiting:
    session.dead_end(
        "Results wait until the blind coding is done, so that they cannot sway it.", "review", "Code blind"
    )
try:
    shares.results_page(space)
except SurveyCoderError as error:
    say(error, "warning")
