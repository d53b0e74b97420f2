from coding.domain.errors import SurveyCoderError
from coding.ui import results, session
from coding.ui.text import say

space = session.workspace()
if not space.group.codebook:
    session.dead_end("There are no codes to count yet.", "codebook", "Write or upload a codebook")
if space.blindfold.waiting:
    session.dead_end(
        "Results wait until the blind coding is done, so that they cannot sway it.", "review", "Code blind"
    )
try:
    results.results_page(space)
except SurveyCoderError as error:
    say(error, "warning")
