"""What a user does, with one package for each feature. The app, the command and the API all call these functions.

In the order of the work: `projects`, `importing`, `respondents`, `codebook`, `suggestions`, `training`, `review`,
`reliability`, `audit`, `results` and `exporting`. `jobs` runs long tasks in a process of their own.

Workflows open the transactions, so their callers need none.
"""
