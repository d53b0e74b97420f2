"""Reading the codes that a file comes with. Start at `existing_codes.read_existing_codes`."""
