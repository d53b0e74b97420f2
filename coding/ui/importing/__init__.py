"""The forms of the Data page: `own_file.upload_form`, `samples.anes_form` and `samples.sample_form`.

`destination` holds what the three share: which project receives the data, and what is shown afterwards.
"""
