"""Runs: reading them, submitting them, starting jobs, checking a reply before it is sent, and users' reports."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q, prefetch_related_objects
from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from harness.analysis.outcome import Outcome
from harness.common.text import clean
from reviewapp.core import links, waiting
from reviewapp.deliveries import sent_texts
from reviewapp.execution.runs import lifecycle, search
from reviewapp.execution.runs.models import REPLY, Output, Run
from reviewapp.oversight.gate import backlog, submissions
from reviewapp.oversight.intake import models as intake
from reviewapp.oversight.judging.models import Reading
from reviewapp.oversight.reports import reporting
from reviewapp.oversight.reports.links import link_for
from reviewapp.oversight.reports.models import Report
from reviewapp.oversight.review import checking
from reviewapp.platform.accounts.models import Role, Token
from reviewapp.platform.team import token_binding
from reviewapp.service.api.access import find_run
from reviewapp.service.api.base import SUBMITTERS, Error, TokenRequest, answers
from reviewapp.service.api.fields import (
    Agent,
    Body,
    ClientName,
    Conversation,
    Messages,
    RequestedBy,
    episode_from,
    example,
)
from reviewapp.service.api.idempotency import Key, once
from reviewapp.service.api.paging import Page, Paging, Waiting

router = Router(tags=["runs"])


class OutputOut(Schema):
    state: Output.State
    text: str | None = Field(
        description="Null unless the output is released. Redacted, except in answer to POST /replies, "
        "and a job's answer for its agent's token."
    )
    corrected: bool
    report_url: str | None = Field(
        description="Where the user can say that it looks wrong. Null unless it is released."
    )


class FindingOut(Schema):
    kind: str
    summary: str
    score: float


class RunOut(Schema):
    id: int
    job: str
    source: str
    source_id: str
    conversation: str
    status: Run.Status
    outcome: Outcome | None = Field(description="What the harness made of it. Null unless its job has a level.")
    check: Run.Check
    flagged: bool
    risk: float | None
    findings: list[FindingOut]
    unchecked: list[str]
    judge: Reading.State | None = Field(description="Whether its job's judge has read it. Null if that was not asked.")
    output: OutputOut | None
    created_at: datetime
    ended_at: datetime | None
    url: str

    @classmethod
    def of(cls, run: Run, token: Token) -> "RunOut":
        return cls.of_all([run], token)[0]

    @classmethod
    def of_all(cls, runs: Sequence[Run], token: Token) -> "list[RunOut]":
        sent_texts.hand_out(runs, f"fetched by the token {token.name}")
        prefetch_related_objects(runs, "reading")
        return [cls._of(run, token) for run in runs]

    @classmethod
    def _of(cls, run: Run, token: Token) -> "RunOut":
        output = getattr(run, "output", None)
        # Findings quote the answer. An agent that sent the reply itself has its text already.
        sent_it = run.source == REPLY and token.can_submit
        hidden = output and not (sent_it or Role(token.role).includes(Role.REVIEWER)) and output.is_unreleased
        findings = sorted((each for each in run.findings.all() if each.revision == run.revision), key=lambda f: f.pk)
        text = output and output.deliverable
        if output and text and token.role == Role.AGENT:
            text = output.for_its_reader(text)
        return cls(
            id=run.pk,
            job=run.name,
            source=run.source,
            source_id=run.source_id,
            conversation=run.conversation,
            status=Run.Status(run.status),
            outcome=Outcome(run.outcome) if run.outcome else None,
            check=Run.Check(run.check_status),
            flagged=run.check_status == Run.Check.FLAGGED,
            risk=run.risk,
            judge=Reading.State(run.reading.state) if hasattr(run, "reading") else None,
            findings=[] if hidden else list(map(FindingOut.from_orm, findings)),
            unchecked=run.unchecked,
            output=output
            and OutputOut(state=output.state, text=text, corrected=bool(output.correction), report_url=link_for(run)),
            created_at=run.created_at,
            ended_at=run.ended_at,
            url=links.public(run.get_absolute_url()),
        )


class RunDetail(RunOut):
    revision: int = Field(description="Goes up when later spans or results change what the episode held.")
    episode: dict[str, Any] | None = Field(description="The events. Null for an agent's token, and while withheld.")


class RunPage(Page[RunOut]):
    pass


class RunQuery(Paging):
    flagged: bool | None = None
    job: str = ""
    agent: str = Field("", description="The same as `job`.")
    conversation: str = ""
    trace: str = Field("", description="An OpenTelemetry trace id, in hexadecimal.")
    status: Run.Status | None = None


class RunIn(Body):
    model_config = example(
        agent="support",
        messages=[{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "How can I help?"}],
    )

    agent: Agent
    messages: list[Any] = Field(min_length=1, description="In OpenAI, Anthropic, LangChain or GenAI form.")
    tools: list[Any] | None = None
    conversation: Conversation = None
    id: str | None = Field(None, max_length=200, description="Your own id. Sending it again adds to the same run.")
    source: ClientName = "api"


class ReplyIn(Body):
    model_config = example(
        agent="support",
        text="I have refunded your order.",
        messages=[{"role": "user", "content": "Please refund order A-1001."}],
    )

    agent: Agent
    text: str
    messages: Messages = None
    conversation: Conversation = None


class StartIn(Body):
    model_config = example(inputs={})

    inputs: dict[str, str] = {}
    requested_by: RequestedBy = None


@router.get("runs", response=answers(RunPage))
def list_runs(request: TokenRequest, query: Query[RunQuery]) -> dict[str, Any]:
    """The project's runs, newest first. An agent's token gets those of its own agents."""
    project = request.auth.project
    runs = search.matching(project, job=query.job, status=query.status or "")
    runs = request.auth.visible(runs, "name").prefetch_related("findings")
    if query.flagged is not None:
        runs = (runs.filter if query.flagged else runs.exclude)(check_status=Run.Check.FLAGGED)
    if query.agent:
        runs = runs.filter(name=query.agent)
    if query.conversation:
        runs = runs.filter(pk__in=project.runs.of_conversation(project.redact(query.conversation)))
    if query.trace:
        traces = project.traces.filter(trace_id=query.trace.lower())
        runs = runs.filter(pk__in=traces.values_list(Coalesce("run", "first__run")))
    page = query.page(runs, lambda run: run)
    return page | {"items": RunOut.of_all(page["items"], request.auth)}


@router.get("runs/{int:run_id}", response=answers(RunDetail))
def get_run(request: TokenRequest, run_id: int, query: Query[Waiting]) -> RunDetail:
    """One run. With `wait`, the answer comes once the run is checked and its output is no longer held."""
    token = request.auth
    if query.wait:
        waiting.hold(request, _unsettled, find_run(token, run_id).pk, query.wait)
    run = find_run(request.auth, run_id)
    output = getattr(run, "output", None)
    needed = Role.REVIEWER if output and output.is_unreleased else Role.VIEWER
    episode = None
    if Role(token.role).includes(needed):
        shown = run.episode if Role(token.role).includes(Role.REVIEWER) else run.episode.without_drafts()
        episode = shown.model_dump(mode="json")
    return RunDetail(**dict(RunOut.of(run, token)), revision=run.revision, episode=episode)


def _unsettled(ids: Collection[int]) -> dict[int, object]:
    runs = Run.objects.filter(Q(check_status=Run.Check.PENDING) | Q(output__state=Output.State.HELD), pk__in=ids)
    facts = ("status", "check_status", "revision", "length", "risk", "output__state")
    return {row[0]: row for row in runs.filter(joined=None).values_list("pk", *facts)}


@router.post("runs", response=answers(RunOut, 201), auth=SUBMITTERS)
def submit_run(request: TokenRequest, body: RunIn, key: Key = None) -> Status[RunOut]:
    """Store and check messages that have been exchanged. Those of one conversation make one run."""
    told = episode_from(body.messages, body.tools)
    agent = token_binding.admit(request.auth, body.agent)
    store = submissions.submit(request.auth.project, agent, body.source, told, body.conversation or "", body.id or "")
    return Status(201, _checked(request, once(request, key, body.model_dump(), lambda: store().pk)))


@router.post("replies", response=answers(RunOut, 201), auth=SUBMITTERS)
def submit_reply(request: TokenRequest, body: ReplyIn, key: Key = None) -> Status[RunOut]:
    """Check a reply before it is sent. Send it only once its output is released, and then as corrected."""
    history = episode_from(body.messages)
    agent = token_binding.admit(request.auth, body.agent)
    store = submissions.submit_reply(request.auth.project, agent, history, body.text, body.conversation or "")
    run = _checked(request, once(request, key, body.model_dump(), lambda: store().pk))
    if run.output and run.output.text is not None and not run.output.corrected:
        run.output.text = body.text  # the stored copy is redacted
    return Status(201, run)


@router.post("jobs/{path:name}/runs", response=answers(RunOut, 201), auth=SUBMITTERS)
def start_job(request: TokenRequest, name: str, body: StartIn, key: Key = None) -> Status[RunOut]:
    """Start a run of the job's current version."""
    version = get_object_or_404(request.auth.project.jobs, name=clean(name)).current
    assert version
    token_binding.admit_all(request.auth, [version.job.name])
    backlog.alert_if_full(request.auth, version.job.name)  # here, as a refusal would roll the alert back

    def start() -> int:
        backlog.require_room(request.auth, version.job.name)
        return lifecycle.start(version, body.inputs, request.auth.owner, body.requested_by or "").pk

    run_id = once(request, key, body.inputs, start)
    return Status(201, RunOut.of(find_run(request.auth, int(run_id)), request.auth))


def _checked(request: TokenRequest, run_id: str) -> RunOut:
    """The detectors are quick enough to answer with. A judge is left to a worker."""
    run = find_run(request.auth, int(run_id))
    checking.check(run.pk)
    intake.Source.heard(run.project, run.name, intake.Source.Way.MESSAGES)
    return RunOut.of(find_run(request.auth, run.pk), request.auth)


class ReportIn(Body):
    model_config = example(text="The money never came.")

    text: str = Field("", max_length=reporting.LONGEST)


class ReportOut(Schema):
    id: int
    run_id: int
    created_at: datetime


@router.post(
    "runs/{int:run_id}/reports",
    operation_id="reviewapp_api_reports_report_run",
    response=answers(ReportOut, 201) | {429: Error},
    auth=SUBMITTERS,
)
def report_run(request: TokenRequest, run_id: int, body: ReportIn, key: Key = None) -> Status[Report]:
    """A user says that the run's output looks wrong. That puts it at the top of the queue."""
    project = request.auth.project
    run = find_run(request.auth, run_id)
    return Status(
        201, project.reports.get(pk=once(request, key, body.text, lambda: reporting.report(run, body.text).pk))
    )
