"""What the gate costs: a hook's start, a call in a long session, and clients that only wait. All is CPU time.

python -m benchmarks.gate [hook] [session] [waiting] [--postgres]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.measuring import cpu_seconds, megabytes, yardstick
from secondlook import threads
from secondlook.call import GatedCall
from secondlook.server import Server
from tests.support.deployment import deployed
from tests.support.installation import Installation
from tests.support.waiting import free_port, until

SIZES, REPEATS, CROWDS, WATCHED_SECONDS = (20, 2000), 9, (200, 1000), 55
RULES = {"name": "claude-code", "outside": True, "policy": [{"tool": "Bash", "then": "allow"}]}
BARE = "import json, sys, urllib.request as r; json.load(sys.stdin); json.load(r.urlopen(sys.argv[1]))"


class Bench:
    def __init__(self, site: Installation) -> None:
        self.site = site
        site.command("user", "create", "ana")
        self.api = site.api(site.command("token", "create", "ana", "--role", "reviewer", "--user", "ana"))
        self.token = site.command("token", "create", "agent", "--role", "agent").strip()
        (job := site.folder / "claude-code.job.yaml").write_text(json.dumps(RULES))
        site.command("apply", job)
        self.webs = [site.web()]

    def server_seconds(self) -> float:
        return sum(cpu_seconds(web.pid) for web in self.webs)

    def run(self, *command: object, event: object) -> float:
        """Returns the CPU time of the command itself."""
        environment = self.site.environment | {"SECONDLOOK_URL": self.site.url, "SECONDLOOK_TOKEN": self.token}
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        options = {"env": environment, "cwd": self.site.folder, "stdout": subprocess.DEVNULL, "check": True}
        subprocess.run(list(map(str, command)), input=json.dumps(event).encode(), **options)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


class Session:
    """Claude Code, with a new request from the user after every 50 calls."""

    def __init__(self, bench: Bench, name: str, calls: int) -> None:
        self.bench, self.name, self.number, self.file = bench, name, 0, bench.site.folder / f"{name}.jsonl"
        for _ in range(calls):
            self.step("Read", gated=False)

    def write(self, role: str, *blocks: object) -> None:
        with self.file.open("a") as file:
            print(json.dumps({"type": role, "message": {"role": role, "content": blocks}}), file=file)

    def step(self, tool: str, gated: bool = True) -> float:
        """Returns the CPU time of one start of the hook."""
        if self.number % 50 == 0:
            self.write("user", {"type": "text", "text": f"Now look into part {self.number}."})
        self.number += 1
        use = {"type": "tool_use", "id": f"toolu_{self.number}", "name": tool, "input": {"path": f"{self.number}.py"}}
        self.write("assistant", {"type": "text", "text": f"I will look at file {self.number}."}, use)
        result, spent = f"def part_{self.number}(value):\n    return value + 1\n" * 12, 0.0
        event = {"session_id": self.name, "transcript_path": str(self.file), "tool_response": result}
        event |= {"tool_name": tool, "tool_input": use["input"], "tool_use_id": use["id"]}
        for name in ("PreToolUse", "PostToolUse") * gated:
            command = self.bench.site.program, "hook", "claude-code"
            spent += self.bench.run(*command, event=event | {"hook_event_name": name})
        self.write("user", {"type": "tool_result", "tool_use_id": use["id"], "content": result})
        return spent / 2


def hook(bench: Bench) -> None:
    claude, bare = Session(bench, "short", 0), (sys.executable, "-c", BARE, f"{bench.site.url}/livez")
    times = [(claude.step("Read"), bench.run(*bare, event={})) for _ in range(REPEATS)]
    ours, floor = (median(each) for each in zip(*times, strict=True))
    print(f"A hook call: {ours:.3f} s. A bare request: {floor:.3f} s. Ratio: {ours / floor:.2f}")


def session(bench: Bench) -> None:
    sessions, times = {size: Session(bench, f"of-{size}", size) for size in SIZES}, defaultdict(list)
    for tool in ["Read"] + ["Read", "Bash"] * REPEATS:
        for size, claude in sessions.items():
            before = bench.server_seconds()
            own = claude.step(tool)
            times[tool, size].append((bench.server_seconds() - before, own))
    for tool in ("Read", "Bash"):
        short, long = (median(server for server, _ in times[tool, size][-REPEATS:]) for size in SIZES)
        print(f"{tool} after {SIZES} calls, in the server: {short:.2f} s, {long:.2f} s. Ratio: {long / short:.2f}")
    print(f"The hook itself, in the long session: {median(own for _, own in times['Read', SIZES[-1]]):.2f} s")


def waiting(bench: Bench) -> None:
    """On two web processes. A worker and beat run too, for `/healthz`, and are not counted."""
    site, calls = bench.site, []
    bench.webs.append(site.start("web", "--port", port := free_port()))
    site.start("worker")
    site.start("beat")
    until(lambda: site.status_of("/healthz") == 200, "a worker", 240)
    urls = [site.url, f"http://127.0.0.1:{port}"]

    def begin(number: int) -> tuple[GatedCall, object]:
        (call := GatedCall(Server(urls[number % 2], "claude-code", bench.token))).ask(tool="pay")
        return call, threads.start(call.wait)

    for crowd in CROWDS:
        with ThreadPoolExecutor(2) as pool:
            calls += pool.map(begin, range(len(calls), crowd))
        time.sleep(2)
        began, before, health = time.monotonic(), bench.server_seconds(), []
        for _ in range(5):
            time.sleep(WATCHED_SECONDS / 5)
            health.append(site.status_of("/healthz"))
        share = (bench.server_seconds() - before) / (time.monotonic() - began)
        memory = sum(megabytes(web.pid, "status", "VmRSS") for web in bench.webs)
        print(f"{crowd} waiting: {share:.3f} of a core, {memory:.0f} MB, /healthz {health}. {yardstick()}")
    assert not any(done.done() for _, done in calls)
    delays = []
    for approval in bench.api.get("/approvals", params={"status": "pending", "limit": 5}).json()["items"]:
        decision = {"decision": "approve", "digest": approval["digest"]}
        bench.api.post(f"/approvals/{approval['id']}/decision", json=decision).raise_for_status()
        began = time.monotonic()
        until(lambda: sum(done.done() for _, done in calls) > len(delays), "the decision")
        delays.append(time.monotonic() - began)
    print(f"A decision reaches its client in {median(delays):.2f} s, and at most {max(delays):.2f} s, by the clock")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        site = (deployed if "--postgres" in sys.argv else Installation.embedded)(Path(folder))
        bench, parts = Bench(stack.enter_context(site)), (hook, session, waiting)
        print(yardstick())
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part(bench)
