"""Reliability, Agreement: assign responses to several coders, and see how well they agree."""

from coding.ui.common import session
from coding.ui.reliability import coders, study
from coding.ui.reliability.sheets import show_sheet_exchange

workspace = session.require_workspace()
if not workspace.group.codebook:
    session.stop_with_link("Coders need a codebook, and there is none yet.", "codebook", "Write or upload a codebook")
coders.show_rounds(workspace)
show_sheet_exchange(workspace)
study.show_settling_forms(workspace)
coders.show_agreement(workspace)
study.show_study_agreement(workspace)
