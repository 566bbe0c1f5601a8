"""Parts of a real installation stop, and the web process says so."""

import os
import signal

from reviewapp.service.engine import health
from tests.support.waiting import until
from tests.support.watching import webhook


def test_a_stopped_worker_and_a_stopped_beat_show_on_the_page_and_as_alerts(installation, project, ana, serve):
    webhook(project, phone := serve())
    installation.environment["SECONDLOOK_HEARTBEAT_URL"] = (outside := serve()).url
    worker, beat = installation.start("worker"), installation.start("beat")
    until(lambda: outside.requests and not health.problem(), "the watch's first ping")
    installation.start("web", "--port", installation.port)
    for process, words in ((worker, "No worker answers"), (beat, "The clock has stopped")):
        os.killpg(process.pid, signal.SIGKILL)
        until(lambda words=words: any(words in each.json["data"]["text"] for each in phone.requests), words)
        assert words in ana.get("runs/").text
    assert "The clock has stopped" in project.queue.get().reason
