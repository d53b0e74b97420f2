"""The Results page. Enter at `shares.results_page`."""
