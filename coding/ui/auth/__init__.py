"""Who may reach the app, and what they may do in it.

`middleware.SecurityMiddleware` checks every request before Streamlit sees it, and `login` serves the login page.
Pages ask `roles` who is logged in, and whether that person is a lead.
"""
