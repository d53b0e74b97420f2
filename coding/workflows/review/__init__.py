"""Reviewing responses: choosing what a coder reads next, and recording what they decide.

Enter at `queues.next_in_queue` and `recording.record_decisions`. `batch` decides many responses at once,
`blind_view` hides what a blind coder must not see, `browsing` lists responses, and `history` reads past decisions.
`ranking` and `second_look` work out the order of some of the queues.
"""
