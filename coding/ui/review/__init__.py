"""The pages on which responses are read and coded.

`component.review_card` shows one response at a time: `payload` builds what its script is sent, `outbox` stores the
decisions that come back, and `page` holds what surrounds it. `batch` confirms many responses at once, and `browse`
shows the table of all responses. The card's own script is in `assets/review/`.
"""
