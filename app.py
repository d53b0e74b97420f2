"""The app's pages, in the order of the work."""

import streamlit as st
from starlette.middleware import Middleware

from coding.ui.auth import live
from coding.ui.auth.middleware import SecurityMiddleware
from coding.ui.shell import print_address, run_app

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
        "inspect": "Inspect",
        "what_if": "What-if",
        "second_opinion": "Second opinion",
        "benchmark": "Benchmark",
    },
    "Review": {"review": "One at a time", "batch": "Many at once"},
    "Reliability": {"coders": "Agreement", "audit": "Audit"},
    "Results": {"results": "Results"},
    "Export": {"export": "Export"},
}
# The views that are seldom needed are folded away under "More".
FOLDED = ("imports", "organise", "backups", "second_opinion", "benchmark")


def main() -> None:
    """Draw the page that the user is on."""
    run_app(STEPS, FOLDED)


# If this file were a plain script beside a pages/ folder, a link straight to a page would skip it.
app = st.App(main, lifespan=print_address, routes=[live.ROUTE], middleware=[Middleware(SecurityMiddleware)])
