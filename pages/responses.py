"""Data, Browse: search and filter the table of responses."""

from coding.ui.common import session
from coding.ui.review.browse import browse_page

browse_page(session.require_workspace())
