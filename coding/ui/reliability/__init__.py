"""The Reliability page.

Enter at `coders`, for rounds of blind coding and the coders' agreement, and at `sheets`, for coders on other computers.
"""
