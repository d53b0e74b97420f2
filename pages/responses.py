"""Data, Browse: read, filter and correct the responses."""

from coding.ui.common import session
from coding.ui.review.browse import browse_page

browse_page(session.require_workspace())
