"""The Respondents page. `forms` has its three tasks: joining variables, excluding respondents, and erasing them."""
