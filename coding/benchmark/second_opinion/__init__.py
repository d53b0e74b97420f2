"""What a language model's marks add, measured with stored marks that `replay_server` serves. Enter at `study`."""
