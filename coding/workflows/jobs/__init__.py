"""Long tasks that run in a worker process, which outlives the page that started it.

`control` starts, follows and cancels a job of any type. `task_types` tells the types apart and words their messages.
To add a type, give its function a row in `coding.worker.TASK_FUNCTIONS`.
"""
