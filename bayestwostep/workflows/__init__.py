"""What each command does, from its checked options to its files. Both frontends call these.

Each command's module has a `Request`, which holds all of its options, and a function `run`.
"""
