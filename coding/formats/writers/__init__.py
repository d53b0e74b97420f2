"""Writing labelled variables to a file for analysis. Start at `datasets.write_dataset`."""
