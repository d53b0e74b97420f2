"""Data, Imports: see which files have changed the project, and take any of them back."""

from coding.ui.common import session
from coding.ui.importing.history import show_imports

show_imports(session.require_project())
