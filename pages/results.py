"""Results: the tables, figures and quotations of the paper."""

from coding.domain.errors import SurveyCoderError
from coding.ui.common import session
from coding.ui.common.safe_text import show_message
from coding.ui.results.page import show_results_page

workspace = session.require_workspace()
if not workspace.group.codebook:
    session.stop_with_link("There are no codes to count yet.", "codebook", "Write or upload a codebook")
if workspace.blind_view.waiting:
    session.stop_with_link(
        "Results wait until the blind coding is done, so that they cannot sway it.", "review", "Code blind"
    )
try:
    show_results_page(workspace)
except SurveyCoderError as error:
    show_message(error, "warning")
