"""The errors that a user can put right."""

from collections.abc import Sequence


class HsmError(Exception):
    """Bad input or a failed command. The message names the place, the cause and the cure."""


class Unusable(HsmError):
    """One recording or utterance cannot be used; the rest of the job can go on."""


def and_more(items: Sequence[object]) -> str:
    """The tail of a message that names only the first of several faults."""
    return f" (and {len(items) - 1} more)" if len(items) > 1 else ""
