"""What the harness costs a step, and how workers wait and scale, on PostgreSQL and Redis.

python -m benchmarks.workers
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import psycopg

import harness
from benchmarks.measuring import milliseconds, summary, yardstick
from tests.support.deployment import SERVICES, Deployment, deployed
from tests.support.jobs import Folder, call, endpoint, pay
from tests.support.server import Answer, Request, Server, openai_reply
from tests.support.waiting import until

ROUNDS, EPISODES, APPROVALS, WAITING = 20, 10, 100, 1000
MODEL_BOUND_RUNS, MODEL_SECONDS = 48, 1.0
ROOMY = {"steps": 100}


class Bench:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment, self.api = deployment, deployment.reviewers_api()
        self.folder = Folder(deployment.folder / "jobs")
        self.database = psycopg.connect(deployment.postgres.url, autocommit=True)
        for name in SERVICES:
            deployment.launch(name)
        deployment.wait_for("/healthz")

    def apply(self, *replies: object, **fields: object) -> None:
        self.deployment.command("apply", self.folder.write(*replies, **fields))

    def start(self, count: int) -> list[int]:
        return [self.api.post("/jobs/bank/runs", json={}).raise_for_status().json()["id"] for _ in range(count)]

    def wait_for(self, runs: list[int], status: str) -> None:
        query = "SELECT count(*) FROM runs_run WHERE id = ANY(%s) AND status = %s"
        until(lambda: self.database.execute(query, [runs, status]).fetchone() == (len(runs),), status, 900)

    def finish(self, count: int = 1) -> None:
        self.wait_for(self.start(count), "finished")


def model(rounds: int, seconds: float, asked: list[float]) -> Server:
    """It looks up one account after another, and notes when each request comes."""

    def reply(server: Server, request: Request) -> Answer:
        asked.append(time.perf_counter() * 1000)
        time.sleep(seconds)
        done = sum(message["role"] == "tool" for message in request.json["messages"])
        return openai_reply("Done.") if done == rounds else openai_reply(calls=[("balance", {"account": f"A{done}"})])

    return Server(reply)


def steps(bench: Bench) -> None:
    asked: list[float] = []

    def gaps(run: Callable[[], object]) -> list[float]:
        found = []
        for _ in range(EPISODES):
            asked.clear()
            run()
            found += [later - earlier for earlier, later in pairwise(asked)]
        return found

    with closing(model(ROUNDS, 0, asked)) as server:
        bench.apply(providers={"local": endpoint(server)}, budget=ROOMY)
        job = harness.load_job(bench.folder.job_file)
        print(f"A step in memory: {summary(gaps(lambda: harness.run(job, {})))}")
        print(f"A step in a worker: {summary(gaps(bench.finish))}")


def resuming(bench: Bench) -> None:
    paid: list[float] = []
    times = []
    with closing(Server(lambda *_: paid.append(time.perf_counter()) or Answer({"receipt": 1}))) as bank:
        bench.apply(call("pay"), "That is all.", tools=[{"http": f"POST {bank.url}/pay", "name": "pay"}])
        for _ in range(APPROVALS):
            bench.wait_for(run := bench.start(1), "waiting")
            (approval,) = bench.api.get("/approvals", params={"status": "pending"}).json()["items"]
            decision, began = {"decision": "approve", "digest": approval["digest"]}, time.perf_counter()
            bench.api.post(f"/approvals/{approval['id']}/decision", json=decision).raise_for_status()
            bench.wait_for(run, "finished")
            times.append((paid.pop() - began) * 1000)
    print(f"From sending an approval to the tool's request: {summary(times)}")


def scaling(bench: Bench) -> None:
    def seconds() -> float:
        bench.finish(16)  # so that each process is up, and has loaded the job
        return milliseconds(lambda: bench.finish(MODEL_BOUND_RUNS)) / 1000

    with closing(model(2, MODEL_SECONDS, [])) as server:
        bench.apply(providers={"local": endpoint(server)})
        alone = seconds()
        second = bench.deployment.launch("agents")
        together = seconds()
        bench.deployment.kill(second)
    print(
        f"{MODEL_BOUND_RUNS} runs: {alone:.1f} s by one worker, {together:.1f} s by two, {alone / together:.2f} times"
    )


def waiting(bench: Bench) -> None:
    def quick_runs(when: str) -> None:
        bench.apply(pay(5), "Paid.")
        print(f"A whole run {when}: {summary([milliseconds(bench.finish) for _ in range(30)])}")

    quick_runs("with none waiting")
    bench.apply(pay(500), "Paid.")
    bench.wait_for(bench.start(WAITING), "waiting")
    quick_runs(f"with {WAITING:,} waiting")
    (leased,) = bench.database.execute("SELECT count(*) FROM runs_run WHERE status = 'running'").fetchone()
    print(f"Runs that a worker holds: {leased}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, deployed(Path(folder), durable=True) as deployment:
        bench = Bench(deployment)
        for measure in (steps, resuming, scaling, waiting):
            print(yardstick())
            measure(bench)


if __name__ == "__main__":
    main()
