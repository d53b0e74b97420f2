"""The command line: arguments and printing. The work is done through the public API.

Enter at `main`, which lists every command. `shared` holds the common arguments and the progress bar. A command imports
the library only when it runs, to keep --help quick.
"""
