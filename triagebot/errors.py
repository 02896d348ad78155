"""The failure that users are meant to see."""


class UserError(Exception):
    """One line that names the cause and the mend. It is printed without a traceback."""
