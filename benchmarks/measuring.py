import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


def summary(times: Sequence[float]) -> str:
    return f"median {median(times):.1f} ms, 95th percentile {p95(times):.1f} ms, of {len(times)}"


def family(pid: int) -> list[int]:
    children = (child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split())
    return [pid, *(each for child in children for each in family(int(child)))]


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, file: str, figure: str) -> float:
    """From Linux's /proc. A process that has ended has none."""
    with suppress(ProcessLookupError):
        if found := re.search(rf"^{figure}:\s+(\d+) kB", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE):
            return int(found[1]) * 1024 / 1e6
    return 0


def yardstick() -> str:
    """Shared cores change their speed by the minute, so figures are told with this."""
    times = [milliseconds(lambda: sum(number * number for number in range(1_000_000))) for _ in range(9)]
    return f"Yardstick: {median(times):.0f} ms"
