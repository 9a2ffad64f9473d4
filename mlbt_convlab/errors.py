"""The errors that users are meant to read."""


class MLBTError(Exception):
    """A fault in a file, a setting or the installation, described in one line."""


class TurnError(MLBTError, ValueError):
    """A turn that cannot be read. The dialogue is as it was before the turn."""
