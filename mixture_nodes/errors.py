"""The error that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the remedy."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """Return the valid name that is spelt most like `name`."""
    return difflib.get_close_matches(name, list(valid), n=1, cutoff=0)[0]
