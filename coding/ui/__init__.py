"""The Streamlit app's code, and the only part of `coding` that imports Streamlit.

`app.py` enters at `shell.run_app`, and each script in `pages/` calls the package of its feature. `common` holds what
the pages share. The app opens no transaction itself: it reads and writes through `coding.workflows`.
"""
