"""Codebook, Find themes: cluster the responses, and name the clusters as codes."""

from coding.ui.codebook.themes import themes_page
from coding.ui.common import session

themes_page(session.require_workspace())
