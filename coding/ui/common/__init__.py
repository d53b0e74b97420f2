"""What the pages share.

Enter at `session`, which says what project, group and coder a page works with. `safe_text` shows users' text and
errors, `charts` draws explanations, `uploads` and `downloads` move files, and `queue_choice` switches review queues.
"""
