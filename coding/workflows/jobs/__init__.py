"""Long tasks that run in a worker process, which outlives the page that started it.

`control` starts, follows and cancels a job of any type. `task_types` tells the types apart and words their messages.

To add a type:

1. Name it in `task_types`, and give it messages there if the general ones will not do.
2. Give its function a row in `coding.worker.TASK_FUNCTIONS`.
3. Pass `control.start_job` a task with that name as its `type`. A group runs one job of each type at a time.
4. Show its progress from `control.latest_job`. `coding.ui.training.job_progress` is an example, for trainings only.
"""
