from coding.ui import session
from coding.ui.themes import themes_page

themes_page(session.workspace())
