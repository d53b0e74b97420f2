"""The page on which a language model is connected, tried and run, and the button with which it names themes.

Enter at `connection`, which also holds the key for as long as the browser tab is open.
"""
