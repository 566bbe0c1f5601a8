"""The default installation, with the demo in it: how soon it is back, what it takes at rest, and how reviewing feels.

python -m benchmarks.embedded
"""

import random
import tempfile
import time
from pathlib import Path

from benchmarks.conversations import refund
from benchmarks.measuring import family, megabytes, milliseconds, summary, yardstick
from tests.support.chats import lines
from tests.support.chromium import new_page
from tests.support.installation import Installation

RESTARTS, VERDICTS, REST_SECONDS = 10, 100, 60
TIME_THE_NEXT_KEY = """() => {
  const shown = document.querySelector("#main");
  const painted = (key, isThere) => new Promise((resolve) => requestAnimationFrame(function look() {
    if (isThere()) setTimeout(() => resolve(performance.now() - key.timeStamp));  // a task runs after the paint
    else requestAnimationFrame(look);
  }));
  window.took = new Promise((resolve) => addEventListener("keydown", resolve, { once: true, capture: true })).then(
    (key) => Promise.all([painted(key, () => !shown.checkVisibility()), painted(key, () => !shown.isConnected)])
  );
}"""


def restart(installation: Installation) -> None:
    installation.start("up", "--port", installation.port)
    installation.wait_for("/sign-in/")


def memory(installation: Installation, when: str) -> None:
    time.sleep(REST_SECONDS)
    pids = family(installation.processes[0].pid)
    shared_once, each_alone = (sum(megabytes(pid, "smaps_rollup", kind) for pid in pids) for kind in ("Pss", "Rss"))
    print(f"At rest {when}: {len(pids)} processes, {shared_once:.0f} MB (PSS), {each_alone:.0f} MB (RSS)")


def review(installation: Installation) -> None:
    dice, file = random.Random(1), installation.folder / "chats.jsonl"
    file.write_bytes(lines(*(refund(number, dice, fails=True) for number in range(VERDICTS + 1))))
    installation.command("import", file, "--agent", "support")
    scripts, times = {}, []
    with new_page() as page:
        page.goto(installation.command("user", "link", "admin").strip())
        page.on("response", lambda got: got.url.endswith(".js") and scripts.update({got.url: len(got.body())}))
        page.goto(f"{installation.url}/p/default/queue/?job=support")
        for _ in range(VERDICTS):
            page.wait_for_timeout(700)  # the verdict buttons rest for 600 ms
            page.evaluate(TIME_THE_NEXT_KEY)
            page.keyboard.press("x")
            times.append(page.evaluate("window.took"))
        assert page.locator("#main").get_by_text("Judged the run a failure").is_visible()
    readable, confirmed = zip(*times, strict=True)
    print(f"From a verdict's key to the next item on the screen: {summary(readable)}")
    print(f"And to the confirmation of the verdict: {summary(confirmed)}. {yardstick()}")
    print(
        f"JavaScript of the review screen, uncompressed: {sum(scripts.values()) / 1000:.1f} KB in {len(scripts)} files"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Installation.embedded(Path(folder)) as installation:
        print(f"First start, empty: {milliseconds(installation.up):.0f} ms")
        memory(installation, "when empty")
        installation.kill_everything()
        print(f"Start with the demo: {milliseconds(lambda: installation.up('--demo')):.0f} ms")
        memory(installation, "with the demo")
        review(installation)
        times = []
        for _ in range(RESTARTS):
            installation.kill_everything()
            times.append(milliseconds(lambda: restart(installation)))
        print(f"From a restart to the first page: {summary(times)}. {yardstick()}")
        memory(installation, "after reviewing and a restart")


if __name__ == "__main__":
    main()
