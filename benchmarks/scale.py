"""Pages at 100,000 and 1,000,000 runs in PostgreSQL, and the memory that exporting as many ledger rows takes.

    python -m benchmarks.scale [SMALL LARGE [LEDGER_ROWS]]

It starts its own servers, and needs about 10 GB of disk. Ten million runs need 45 GB, and half an hour more.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import django

from benchmarks.conversations import THINGS, order
from benchmarks.measuring import megabytes, milliseconds, p95, yardstick
from tests.support.deployment import Deployment, deployed
from tests.support.waiting import until

REQUESTS = 100


def places(total: int, waiting: list[int], dice: random.Random) -> dict[str, Callable[[], str]]:
    from benchmarks.population import AGENTS, ORIGINALS

    def some_order() -> str:
        return order(dice.randrange(total // ORIGINALS), dice.randrange(ORIGINALS))

    return {
        "the queue, opened on its first item": lambda: "queue/",
        "the queue's list": lambda: "queue/all/",
        "a review page": lambda: f"runs/{dice.choice(waiting)}/review/",
        "the run list": lambda: "runs/",
        "the run list, filtered and far back": lambda: (
            f"runs/?check=flagged&job={dice.choice(AGENTS)}&before={dice.randrange(total)}"
        ),
        "search for a common word": lambda: f"runs/?q={dice.choice(THINGS)}",
        "search for an order number": lambda: f"runs/?q={some_order()}",
        "search that finds nothing": lambda: f"runs/?q=piano{dice.randrange(1000)}",
        "the overview": lambda: "overview/",
        "the reliability overview": lambda: "overview/reliability/",
    }


def time_pages(deployment: Deployment, total: int) -> dict[str, list[float]]:
    from reviewapp.oversight.review.models import Item
    from reviewapp.quality.overview.models import Digest

    for name in ("web", "service"):
        deployment.launch(name)
    deployment.wait_for("/livez")
    session = deployment.browser(deployment.command("user", "link", "ana"))
    Digest.objects.all().delete()
    session.get("/p/default/overview/")
    drawing = milliseconds(lambda: until(Digest.objects.exclude(drawn_at=None).exists, "the overview", 600))
    waiting = list(Item.objects.waiting().values_list("run", flat=True))
    print(f"{total:,} runs, {len(waiting):,} in the queue. A worker drew the overview in {drawing / 1000:.1f} s.")
    print(yardstick())
    times = {}
    for name, place in places(total, waiting, random.Random(1)).items():
        addresses = [f"/p/default/{place()}" for _ in range(REQUESTS + 3)]
        times[name] = [milliseconds(lambda each=each: session.get(each).raise_for_status()) for each in addresses][3:]
    print(yardstick())
    deployment.kill_everything()
    return times


def export(deployment: Deployment, extension: str) -> None:
    began, out = time.monotonic(), deployment.folder / f"ledger.{extension}"
    process, peak = deployment.start("export", "--out", out), 0.0
    while process.poll() is None:
        peak = max(peak, megabytes(process.pid, "status", "VmHWM"))
        time.sleep(0.05)
    assert process.returncode == 0, deployment.log.read_text()
    size, seconds = out.stat().st_size / 1e6, time.monotonic() - began
    print(f"{extension}: {size:,.0f} MB in {seconds:.0f} s, with at most {peak:.0f} MB in memory")
    out.unlink()


def main(small: int = 100_000, large: int = 1_000_000, ledger_rows: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder, deployed(Path(folder), durable=True) as deployment:
        deployment.command("user", "create", "ana")
        os.environ |= deployment.environment | {
            "DJANGO_SETTINGS_MODULE": "reviewapp.settings",
            "SECONDLOOK_LOG_LEVEL": "",
        }
        django.setup()
        from benchmarks import population

        population.make_originals(population.Project.objects.get(), population.User.objects.get())
        results = []
        for total in (small, large):
            population.grow_to(total)
            results.append(time_pages(deployment, total))
        print(f"{'milliseconds':40} {'median':>7} {'p95':>5} {'median':>9} {'p95':>5}  ratio of p95")
        for name in results[0]:
            few, many = (each[name] for each in results)
            figures = f"{median(few):7.0f} {p95(few):5.0f} {median(many):9.0f} {p95(many):5.0f}"
            print(f"{name:40} {figures}  {p95(many) / p95(few):.2f}", flush=True)
        population.grow_ledger_to(ledger_rows)
        for extension in ("jsonl", "csv", "xlsx"):
            export(deployment, extension)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
