"""Whether this worker has been told to stop. Only its main process hears the signal, so the flag is shared memory."""

import mmap

_flag = mmap.mmap(-1, 1)


def begin() -> None:
    _flag[0] = 1


def has_begun() -> bool:
    return bool(_flag[0])
