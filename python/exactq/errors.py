"""The package's one error."""


class ExactqError(Exception):
    """Bad input or a broken set-up. The command prints the message and exits with 2."""
