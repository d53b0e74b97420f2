"""Building and changing a group's codebook.

Enter at `editing`, which adds, edits, merges, splits and retires codes. `files` reads and checks codebooks that
come as a file or as typed text, and `themes.find_themes` proposes codes from the responses themselves.
"""
