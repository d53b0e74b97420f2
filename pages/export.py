"""Export: download the coded responses."""

from coding.ui.common import session
from coding.ui.exporting.form import show_export_form

show_export_form(session.require_workspace())
