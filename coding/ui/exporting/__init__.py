"""The Export page. Enter at `form.export_form`."""
