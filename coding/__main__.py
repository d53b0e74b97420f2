"""Run the command as `python -m coding`."""

from coding.cli.main import main

main()
