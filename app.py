"""The app's pages, in the order of the work."""

import streamlit as st

from coding.ui.shell import run

# Without icons: Streamlit fetches a page's icon from Google.
PAGES = {
    "home": "Projects",
    "data": "Load data",
    "themes": "Themes",
    "codebook": "Codebook",
    "models": "Models",
    "inspect": "Inspect",
    "what_if": "What-if",
    "review": "Review",
    "batch": "Many at once",
    "responses": "Responses",
    "coders": "Coders",
    "audit": "Audit",
    "results": "Results",
    "export": "Export",
    "benchmark": "Benchmark",
}


def main() -> None:
    run(st.navigation([st.Page(f"pages/{name}.py", title=title) for name, title in PAGES.items()], expanded=True))


# As a plain script beside a pages/ folder, this file would be skipped by a link straight to a page.
app = st.App(main)
