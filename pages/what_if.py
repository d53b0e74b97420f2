"""Models, What-if: edit a response, and see how its suggestion changes."""

from coding.ui.common import session
from coding.ui.suggestions.what_if import what_if

what_if(*session.require_workspace_with_model())
