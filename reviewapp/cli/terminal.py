import errno
import re
from collections.abc import Iterable
from datetime import timedelta

import click

from harness.spec import read_duration
from reviewapp.core.errors import Refusal

_A_CENTURY = 36_500 * 86400
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: object, *, err: bool = False, colour: str | None = None) -> None:
    click.secho(printable(str(text)), err=err, fg=colour)


def write(out: str, pieces: Iterable[bytes]) -> int:
    """Write to a file, or for `-` to standard output. Returns the number of pieces."""
    count = 0
    try:
        with click.open_file(out, "wb") as file:
            for piece in pieces:
                file.write(piece)
                count += 1
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):  # these are not the fault of the input
            raise
        raise Refusal(f"{out} could not be written: {error.strerror}.") from None
    return count


def duration(text: str) -> timedelta:
    try:
        return timedelta(seconds=min(read_duration(text), _A_CENTURY))
    except ValueError as error:
        raise Refusal(str(error)) from None


def printable(text: str) -> str:
    """Text may come from an agent or a file, and its control characters must not drive the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
