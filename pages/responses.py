from coding.ui.common import session
from coding.ui.review.browse import response_table

response_table(session.require_workspace())
