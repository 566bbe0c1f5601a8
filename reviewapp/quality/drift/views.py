from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import fmean

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from harness.common.statistics import share
from harness.common.text import clean
from harness.evaluation.reliability import decay
from reviewapp.core.charts import ChartLine, Plot
from reviewapp.core.errors import Refusal
from reviewapp.execution.jobs.models import Job
from reviewapp.execution.runs.views import find_agent
from reviewapp.platform.accounts.access import MemberRequest, form_target, requires
from reviewapp.platform.accounts.models import Role
from reviewapp.platform.ledger.record import Actor
from reviewapp.quality.drift import releases
from reviewapp.quality.drift.history import JobHistory, Row, at_work, has_failed, rows_of, was_flagged

_WINDOW, _FEWEST, _MOST_DOTS, _MOST_MARKS = 25, 5, 12, 6
_ACTIONS: dict[str, Callable[[Job, Actor, str], str]] = {
    "roll-back": releases.roll_back,
    "pause": releases.pause,
    "resume": releases.resume,
}


@dataclass
class DriftFigures:
    history: JobHistory

    @property
    def headline(self) -> str:
        if alarms := self.history.alarms:
            return f"It has {'changed' if alarms[0].measure == 'tools' else 'got worse'}: {alarms[0]}"
        if self.history.is_early:
            return "It has too few runs to tell whether it is getting worse"
        is_suspect = any(each.is_suspect for each in self.history.signals)
        return "It may be changing, but more runs are needed to tell" if is_suspect else "No change shows so far"

    @cached_property
    def rows(self) -> list[Row]:
        """Of every version."""
        return rows_of(at_work(self.history.project, self.history.name))

    @property
    def over_time(self) -> Plot:
        rows, windows = self.rows, dict[int, list[Row]]()
        for _, same in groupby(enumerate(rows, 1), key=lambda each: each[1]["version__number"]):
            ends = [end for end, _ in same]
            windows |= {end: rows[max(end - _WINDOW, ends[0] - 1) : end] for end in ends[_FEWEST - 1 :] or ends[-1:]}
        lines = [
            ChartLine(label, [(end, fmean(map(test, window))) for end, window in windows.items()], style)
            for label, test, style in (("Went wrong", has_failed, "main"), ("Flagged", was_flagged, "second"))
        ]
        changes = [
            (count, f"version {now['version__number']} →")
            for count, (last, now) in enumerate(pairwise(rows), 2)
            if now["version__number"] not in (None, last["version__number"])
        ]
        failed, flagged = sum(map(has_failed, rows)), sum(map(was_flagged, rows))
        summary = f"{failed} of {len(rows)} runs went wrong, and {flagged} were flagged"
        return Plot(
            lines, f"Runs, as an average of the last {_WINDOW} of their version", summary, changes[-_MOST_MARKS:]
        )

    @cached_property
    def lengths(self) -> list[tuple[int, bool]]:
        """A flagged run counts as failed, unless a reviewer or its own score says otherwise."""
        return [
            (
                row["profile"]["rounds"],
                has_failed(row) or (was_flagged(row) and row["label__failed"] is row["reward"] is None),
            )
            for row in self.rows
        ]

    @cached_property
    def fit(self) -> decay.Decay | None:
        return decay.fit(self.lengths)

    @property
    def by_rounds(self) -> Plot:
        """Neighbouring lengths share a dot, so that each rests on about as many runs."""
        ordered, groups = sorted(rounds for rounds, _ in self.lengths), defaultdict(list)
        for rounds, failed in self.lengths:
            groups[bisect_left(ordered, rounds) * _MOST_DOTS // len(ordered)].append((rounds, failed))
        dots = sorted(
            ((fmean(r for r, _ in g), share(sum(f for _, f in g), len(g))) for g in groups.values()),
            key=lambda dot: dot[0],
        )
        lines = [ChartLine("Observed", [(x, y.value) for x, y in dots], "dots", [(y.low, y.high) for _, y in dots])]
        if self.fit:
            steps = (dots[0][0] + (dots[-1][0] - dots[0][0]) * part / 30 for part in range(31))
            lines.append(ChartLine("Trend", [(x, self.fit.rate(x)) for x in steps]))
        return Plot(
            lines,
            "Messages and tool results in the run",
            ", ".join(f"{y.value:.0%} fail at {x:.0f} rounds" for x, y in dots),
        )


@requires(Role.VIEWER)
def index(request: MemberRequest, name: str) -> HttpResponse:
    context = find_agent(request, name)
    changes = request.project.entries.filter(subject=f"job:{name}", kind__startswith="job.").order_by("-number")
    history = JobHistory(request.project, name, context["job"])
    context |= {
        "history": history,
        "figures": DriftFigures(history),
        "rejected": context["job"] and context["job"].rejected_version,
        "changes": changes[:10],
    }
    return render(request, "quality/drift/index.html", context)


@form_target
@requires(Role.ADMIN)
def change(request: MemberRequest, name: str) -> HttpResponse:
    job, action = get_object_or_404(request.project.jobs, name=name), _ACTIONS.get(request.POST.get("action", ""))
    try:
        if action is None or request.POST.get("version") != str(job.current_id):
            raise Refusal("The job changed while you were reading. Look again.")
        messages.success(request, f"{action(job, request.member.user, clean(request.POST.get('reason', '')).strip())}.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("drift:index", request.project.slug, name)
