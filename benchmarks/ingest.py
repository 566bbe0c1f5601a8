"""Taking in OTLP traces: the CPU time against a receiver that only stores them, and what a second worker adds.

    python -m benchmarks.ingest LOAD_FOLDER [cost] [workers]

The folder holds otlp_load.py, which sends the traces, and floor.py, the receiver to compare with. Linux only.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measuring import cpu_seconds, family, yardstick
from tests.support.deployment import deployed
from tests.support.installation import Installation

TRACES, PATIENCE_SECONDS = 2000, 600


def run(script: Path, *arguments: object) -> Any:
    return json.loads(subprocess.check_output([sys.executable, script, *map(str, arguments)]))


class Load:
    def __init__(self, folder: Path, site: Installation) -> None:
        self.folder, self.site, self.truth = folder, site, site.folder / "truth.json"
        self.token = site.command("token", "create", "load", "--role", "agent", "--agent", "*").strip()
        self.api = site.api(self.token)

    def send(self, traces: int) -> Any:
        to = ["--url", f"{self.site.url}/v1/traces", "--header", f"Authorization=Bearer {self.token}"]
        return run(self.folder / "otlp_load.py", *to, "--traces", traces, "--truth", self.truth)

    def wait_for(self, runs: int) -> int:
        give_up = time.monotonic() + PATIENCE_SECONDS
        while (count := self.api.get("/runs?limit=1").json()["count"]) < runs:
            assert time.monotonic() < give_up, "Not every trace became a run."
            time.sleep(0.5)
        return int(count)

    def outcome(self, traces: int) -> str:
        pages = (self.api.get(f"/runs?limit=1000&offset={start}").json() for start in range(0, traces, 1000))
        runs = [each for page in pages for each in page["items"]]
        doubted = {each["source_id"]: each["check"] for each in runs if each["check"] != "clean"}
        planted = set(json.loads(self.truth.read_text()))
        found = sum(doubted.get(trace) == "flagged" for trace in planted)
        others = len(doubted.keys() - planted)
        return f"{len(runs)} runs; flagged {found} of {len(planted)} planted failures, and {others} others"


def cost(folder: Path) -> None:
    floors = [run(folder / "floor.py")["cpu_seconds"] for _ in range(2)]
    with tempfile.TemporaryDirectory() as home, Installation.embedded(Path(home)) as site:
        site.up()
        load, processes = Load(folder, site), family(site.processes[0].pid)
        load.wait_for(0)
        before, sent = sum(map(cpu_seconds, processes)), load.send(TRACES)
        load.wait_for(TRACES)
        elapsed, cpu = time.time() - sent["started_at"], sum(map(cpu_seconds, processes)) - before
        megabytes = sum(file.stat().st_size for file in Path(home).rglob("*.sqlite3*")) / 1e6
        print(f"{sent['accepted_spans']} spans, {sent['payload_bytes'] / 1e6:.0f} MB; {megabytes:.0f} MB on disk")
        print(f"Acknowledged in {sent['seconds']:.1f} s, and checked after {elapsed:.1f} s: {load.outcome(TRACES)}")
    floors += [run(folder / "floor.py")["cpu_seconds"] for _ in range(2)]  # on both sides, as a core's speed drifts
    print(f"{cpu:.1f} s of CPU, and {median(floors):.2f} s for the floor: {cpu / median(floors):.1f} times as much")


def workers(folder: Path) -> None:
    """On PostgreSQL and Redis. The spans are sent first, so that each worker can have a core."""
    traces = 3 * TRACES
    for count in (1, 2):
        with tempfile.TemporaryDirectory() as home, deployed(Path(home), durable=True) as site:
            load, _ = Load(folder, site), site.web()
            sent = load.send(traces)
            for _ in range(count):
                site.start("worker", "--lane", "service", "--concurrency", 1)
            site.start("beat")
            warm, began = load.wait_for(traces // 5), time.monotonic()
            rate = (load.wait_for(traces) - warm) / (time.monotonic() - began)
            print(f"Received {traces / sent['seconds']:.0f} traces a second. Workers: {count}, checking {rate:.0f}.")
            print(f"{load.outcome(traces)}. {yardstick()}")


if __name__ == "__main__":
    parts = cost, workers
    for part in [part for part in parts if part.__name__ in sys.argv[2:]] or parts:
        part(Path(sys.argv[1]))
