"""Export: download the coded responses."""

from coding.ui.common import session
from coding.ui.exporting.form import export_form

export_form(session.require_workspace())
