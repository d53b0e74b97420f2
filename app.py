"""The app's pages, in the order of the work."""

import streamlit as st
from starlette.middleware import Middleware

from coding.ui.auth.middleware import SecurityMiddleware
from coding.ui.shell import run_app

# The sidebar lists the steps. A step's further views are tabs on its page.
STEPS = {
    "Overview": {"home": "Overview"},
    "Data": {
        "data": "Add responses",
        "responses": "Browse",
        "respondents": "Respondents",
        "imports": "Imports",
        "organise": "Rename or delete",
        "backups": "Backups",
    },
    "Codebook": {"codebook": "Codes", "themes": "Find themes"},
    "Models": {
        "models": "Train",
        "second_opinion": "Second opinion",
        "inspect": "Inspect",
        "what_if": "What-if",
        "benchmark": "Benchmark",
    },
    "Review": {"review": "One at a time", "batch": "Many at once"},
    "Reliability": {"coders": "Agreement", "audit": "Audit"},
    "Results": {"results": "Results"},
    "Export": {"export": "Export"},
}


def main() -> None:
    """Draw the page that the user is on."""
    run_app(STEPS)


# If this file were a plain script beside a pages/ folder, a link straight to a page would skip it.
app = st.App(main, middleware=[Middleware(SecurityMiddleware)])
