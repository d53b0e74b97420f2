"""Models, Inspect: see two models' reasons for one response."""

from coding.ui.common import session
from coding.ui.suggestions.inspect import inspect_page

inspect_page(*session.require_workspace_with_model())
