"""Models, Second opinion: connect to a language model, try it, and ask it about every answer."""

from coding.ui.common import session
from coding.ui.second_opinion import connection, run, trial

workspace = session.require_workspace()
choice = connection.show_connection(workspace)
if choice and not workspace.group.codebook:
    session.stop_with_link("It needs a codebook, and can name your themes.", "themes", "Find themes")
if choice:
    trial.show_trial(workspace, choice)
run.show_run(workspace, choice)
