"""Every route, by every method, as every kind of caller. A route in none of these tables fails the first test."""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from harness.analysis.evidence.links import LINKS, Span
from reviewapp.execution.runs.models import Mark
from reviewapp.platform.accounts.models import PEOPLES_ROLES, Project, Role
from reviewapp.quality.trials import batches
from reviewapp.service.api.base import api
from tests.support.cases import case_of
from tests.support.guards import guard_of
from tests.support.jobs import pay
from tests.support.outside import Caller
from tests.support.people import Person
from tests.support.spans import agent_run, as_json, request, user

IN_A_PROJECT = "p/{project}/"
METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")

# The pages of a project, by the lowest role that may use them.
PAGES_BY_ROLE = {
    Role.VIEWER: """
        . status/ connect/ settings/ settings/password/ settings/code/ settings/single-sign-on/
        overview/ overview/reliability/
        queue/ queue/all/ queue/overdue/ queue/{item_id}/
        jobs/ jobs/{name}/ jobs/{name}/v{number}/ jobs/{name}/harness/ jobs/{name}/trials/ jobs/{name}/drift/
        jobs/{name}/watch/ jobs/{name}/safety/ jobs/{name}/checklist/ jobs/{name}/checklist.md jobs/{name}/learning/
        runs/ runs/{run_id}/ runs/{run_id}/steps/{number}.txt runs/{run_id}/package.zip runs/{run_id}/patch.diff
        approvals/ approvals/{approval_id}/ outcomes/{outcome_id}/ questions/{question_id}/
        incidents/ incidents/{incident_id}/ incidents/{incident_id}/post-mortem.md
        guards/ guards/{guard_id}/ guards/{guard_id}/rule.yaml
        cases/ cases/{case_id}/
        batches/{batch_id}/ batches/{batch_id}/report.json trials/{trial_id}/
        ledger/ ledger/{number}/ ledger/export.{extension} ledger/pack.zip
    """,
    Role.REVIEWER: """
        import/ settings/slack/ queue/{item_id}/settle/
        jobs/{name}/switch/ jobs/{name}/rules/ approvals/{approval_id}/alike/
        approvals/{approval_id}/revoke/ jobs/{name}/start/ jobs/{name}/trials/start/
        jobs/{name}/learning/teach/ jobs/{name}/learning/suspects/ jobs/{name}/learning/quiet/ runs/{run_id}/alike/
        runs/{run_id}/cancel/ runs/{run_id}/retry/ runs/{run_id}/steer/ runs/{run_id}/resend/
        runs/{run_id}/review/ runs/{run_id}/review/whole/ runs/{run_id}/verdict/ runs/{run_id}/skip/
        queue/group/ queue/group/verdict/ queue/group/given/ queue/group/undo/
        runs/{run_id}/review/next/
        runs/{run_id}/assign/ runs/{run_id}/lease/ runs/{run_id}/take-over/ runs/{run_id}/incident-choice/
        runs/{run_id}/mark/ runs/{run_id}/unmark/ runs/{run_id}/vote/ runs/{run_id}/comment/
        approvals/{approval_id}/decide/ outcomes/{outcome_id}/settle/ questions/{question_id}/answer/
        incidents/new/ incidents/{incident_id}/edit/ incidents/{incident_id}/close/ incidents/{incident_id}/reopen/
        incidents/{incident_id}/merge/ incidents/{incident_id}/remove-run/ incidents/{incident_id}/similar/
        incidents/{incident_id}/guard/ guards/{guard_id}/edit/ guards/{guard_id}/mode/
        cases/new/ cases/dataset.jsonl cases/{case_id}/case.json cases/{case_id}/remove/ cases/{case_id}/result/
        cases/{case_id}/replay/
        batches/{batch_id}/stop/ trials/{trial_id}/keep/
    """,
    Role.ADMIN: """
        settings/tokens/ settings/members/ settings/channels/ settings/data/ connect/token/ connect/patterns/
        overview/reliability/cap/ jobs/{name}/drift/change/
        incidents/{incident_id}/lesson/ lessons/{lesson_id}/retire/ settings/sign-in/
    """,
}
PAGES = {page.removeprefix("."): role for role, pages in PAGES_BY_ROLE.items() for page in pages.split()}

# "own" is the token of the agent that all the rows are about, and "stranger" that of another agent in the project.
# "outsider" is an admin's token in another project. Only a token gets in, so a browser's session is as good as nobody.
TOKENS = (*PEOPLES_ROLES, "own", "stranger", "outsider")
# fmt: off
API = {
    #                                                  viewer reviewer admin own stranger outsider
    "GET api/v1/runs":                                 (200,  200,     200,  200, 200,    200),
    "GET api/v1/runs/{run_id}":                        (200,  200,     200,  200, 404,    404),
    "POST api/v1/runs":                                (403,  201,     201,  201, 403,    201),
    "POST api/v1/replies":                             (403,  201,     201,  201, 403,    201),
    "POST api/v1/runs/{run_id}/reports":               (403,  201,     201,  201, 404,    404),
    "POST api/v1/jobs/{name}/runs":                    (403,  201,     201,  201, 403,    404),
    "POST api/v1/calls":                               (403,  201,     201,  201, 403,    201),
    "GET api/v1/calls":                                (403,  200,     200,  200, 200,    200),
    "GET api/v1/calls/bookmark":                       (403,  200,     200,  200, 200,    200),
    "GET api/v1/calls/{call_id}":                      (403,  404,     404,  200, 404,    404),
    "POST api/v1/calls/{call_id}/claim":               (403,  404,     404,  200, 404,    404),
    "POST api/v1/calls/{call_id}/result":              (403,  404,     404,  200, 404,    404),
    "POST api/v1/calls/{call_id}/withdraw":            (403,  404,     404,  200, 404,    404),
    "GET api/v1/approvals":                            (200,  200,     200,  403, 403,    200),
    "GET api/v1/approvals/{approval_id}":              (200,  200,     200,  403, 403,    404),
    "POST api/v1/approvals/{approval_id}/decision":    (403,  200,     200,  403, 403,    404),
    "GET api/v1/queue":                                (200,  200,     200,  403, 403,    200),
    "GET api/v1/queue/group":                          (403,  200,     200,  403, 403,    200),
    "POST api/v1/queue/group/verdicts":                (403,  422,     422,  403, 403,    422),
    "POST api/v1/queue/group/verdicts/undo":           (403,  409,     409,  403, 403,    409),
    "GET api/v1/runs/{run_id}/verdicts":               (200,  200,     200,  403, 403,    404),
    "POST api/v1/runs/{run_id}/verdicts":              (403,  409,     409,  403, 403,    404),
    "POST api/v1/runs/{run_id}/verdicts/undo":         (403,  409,     409,  403, 403,    404),
    "GET api/v1/runs/{run_id}/marks":                  (200,  200,     200,  403, 403,    404),
    "POST api/v1/runs/{run_id}/marks":                 (403,  201,     201,  403, 403,    404),
    "DELETE api/v1/runs/{run_id}/marks/{mark_id}":     (403,  204,     204,  403, 403,    404),
    "GET api/v1/incidents":                            (200,  200,     200,  403, 403,    200),
    "GET api/v1/incidents/{incident_id}":              (200,  200,     200,  403, 403,    404),
    "PATCH api/v1/incidents/{incident_id}":            (403,  200,     200,  403, 403,    404),
    "POST api/v1/incidents/{incident_id}/close":       (403,  200,     200,  403, 403,    404),
    "POST api/v1/incidents/{incident_id}/reopen":      (403,  409,     409,  403, 403,    404),
    "POST api/v1/incidents/{incident_id}/merge":       (403,  422,     422,  403, 403,    404),
    "GET api/v1/incidents/{incident_id}/runs":         (200,  200,     200,  403, 403,    404),
    "POST api/v1/incidents/{incident_id}/runs":        (403,  200,     200,  403, 403,    404),
    "DELETE api/v1/incidents/{incident_id}/runs/{run_id}": (403,  404,     404,  403, 403,    404),
    "GET api/v1/guards":                               (200,  200,     200,  403, 403,    200),
    "GET api/v1/guards/{guard_id}":                    (200,  200,     200,  403, 403,    404),
    "GET api/v1/guards/{guard_id}/hits":               (200,  200,     200,  403, 403,    404),
    "GET api/v1/guards/{guard_id}/back-test":          (403,  200,     200,  403, 403,    404),
    "POST api/v1/guards/{guard_id}/mode":              (403,  200,     200,  403, 403,    404),
    "GET api/v1/ledger":                               (200,  200,     200,  403, 403,    200),
    "POST v1/logs":                                    (403,  200,     200,  200, 200,    200),
    "POST v1/traces":                                  (403,  200,     200,  200, 403,    200),
}
# fmt: on

# What a GET gives someone who is not signed in. Where the address is itself the secret, it is a wrong one.
PUBLIC = {
    "": 302,
    "sign-in/": 200,
    "sign-in/{user_id}/{token}/": 302,
    "sign-in/code/": 302,
    "sign-in/oidc/": 404,
    "sign-in/oidc/callback/": 404,
    "reset/{member_id}/{admin_id}/{token}/": 404,
    "sign-out/": 405,
    "join/{token}/": 404,
    "report/{token}": 404,
    "receipt/{token}": 404,
    "slack/{project}/": 405,
    "livez": 200,
    "healthz": 503,
    "metrics": 401,
    "api/v1/": 404,
    "api/v1/docs": 200,
    "api/v1/openapi.json": 200,
}
THEIR_DATA = re.compile(b"bank|give.credit")


def every_route(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(pattern.pattern))
        yield from every_route(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


class Site:
    """A project with a row of every kind, a client for each kind of caller, and requests that leave it as it was."""

    def __init__(self, project, values, own, digest):
        self.project, self.values, self.digest = project, values, digest
        people = {role: Person(project, role, role) for role in PEOPLES_ROLES}
        people["outsider"] = Person(Project.objects.create(slug="other"), "eve", Role.ADMIN)
        members = {name: person.user.memberships.get() for name, person in people.items()}
        callers = {name: Caller(each.project, Role(each.role), each) for name, each in members.items()}
        callers |= {"own": own, "stranger": Caller(project, agents=["elsewhere"])}
        self.sessions = {name: person.client for name, person in people.items()}
        self.tokens = {name: caller.client for name, caller in callers.items()}

    def send(self, client, method, route, body=None, **values):
        address = "/" + route.format(**self.values | values)
        with transaction.atomic():
            rows = self.project.entries.count()
            if method in ("POST", "PATCH") and body is not None:
                response = getattr(client, method.lower())(address, body, "application/json")
            elif method == "POST":
                response = client.post(address)
            else:
                response = client.generic(method, address)
            response.body, response.recorded = response.getvalue(), self.project.entries.count() > rows
            transaction.set_rollback(True)
        return response

    def body_for(self, route):
        return {
            "api/v1/runs": {"agent": "bank", "messages": [user("Hello.")]},
            "api/v1/replies": {"agent": "bank", "text": "Hi."},
            "api/v1/calls": {"agent": "bank", "tool": "look"},
            "api/v1/calls/{call_id}/result": {"status": "ok"},
            "api/v1/approvals/{approval_id}/decision": {"decision": "approve", "digest": self.digest},
            "api/v1/runs/{run_id}/verdicts": {"value": "fine", "seen": ""},
            "api/v1/runs/{run_id}/verdicts/undo": {"seen": ""},
            "api/v1/queue/group/verdicts": {"value": "fine", "seen": ""},
            "api/v1/queue/group/verdicts/undo": {"id": ""},
            "api/v1/runs/{run_id}/marks": {"words": "pay"},
            "api/v1/incidents/{incident_id}": {"severity": "high"},
            "api/v1/incidents/{incident_id}/merge": {"into": self.values["incident_id"]},
            "api/v1/incidents/{incident_id}/runs": {"runs": [self.values["run_id"]]},
            "api/v1/guards/{guard_id}/mode": {"mode": "flag", "revision": 1},
            "v1/traces": as_json(request(*agent_run("Hello.", answer="Hi."), service="bank")),
        }.get(route, {})


@pytest.fixture
def site(project, start, ana, broker):
    guard = guard_of(ana)
    run = start(pay(500), "Paid.")
    approval, batch = run.approvals.get(), batches.start(run.version, batches.Order(k=1), "operator")
    broker.work()
    own = Caller(project, agents=["bank"])
    about = {"project": project, "call_id": approval.call_id, "arguments": {"question": "Which?"}}
    links = LINKS.dump_python(Mark.links_between(Span.whole(approval.call_id, "/tool", approval.tool), []))
    values = {
        "project": project.slug,
        "name": "bank",
        "number": 1,
        "extension": "csv",
        "token": "x",
        "user_id": 1,
        "member_id": 1,
        "admin_id": 1,
        "call_id": own.ask("look", agent="bank", side_effect=False)["id"],
        "batch_id": batch.pk,
        "trial_id": batch.trials.get().pk,
        "item_id": project.queue.create(job="bank", kind="integrity", reason="It is late.").pk,
        "run_id": run.pk,
        "mark_id": run.marks.create(revision=1, link_data=links).pk,
        "approval_id": approval.pk,
        "incident_id": guard.incident_id,
        "guard_id": guard.pk,
        "outcome_id": run.unknown_outcomes.create(**about).pk,
        "question_id": run.questions.create(**about, deadline=approval.deadline).pk,
        "lesson_id": guard.incident.lessons.create(project=project, job="bank").pk,
        "case_id": case_of(guard.incident.origin, ana).pk,
    }
    return Site(project, values, own, approval.digest)


def outcome(response):
    """Opening the address of a form only leads to the page above it, before anyone is asked who they are."""
    place = response.get("Location", "").partition("?")[0]
    return {"/sign-in/": "sign in", "../": "page above"}.get(place, response.status_code)


def test_every_route_is_in_a_table():
    listed = {*PUBLIC, *(IN_A_PROJECT + page for page in PAGES), *(operation.split()[1] for operation in API)}
    assert set(every_route(get_resolver().url_patterns)) == listed
    paths = api.get_openapi_schema()["paths"]
    operations = {f"{method.upper()} {path[1:]}" for path, methods in paths.items() for method in methods}
    assert operations == API.keys() - {"POST v1/traces", "POST v1/logs"}


def test_no_page_is_given_to_anyone_below_its_role(site):
    wrong = []
    for page, role in PAGES.items():
        refused = {"nobody": (Client(), "sign in"), "outsider": (site.sessions["outsider"], 404)}
        refused |= {f"{name}'s token": (site.tokens[name], "sign in") for name in ("stranger", Role.ADMIN)}
        refused |= {each: (site.sessions[each], 403) for each in PEOPLES_ROLES if not each.includes(role)}
        for caller, (client, expected) in refused.items():
            for method in METHODS:
                response = site.send(client, method, IN_A_PROJECT + page)
                allowed = {expected} if method == "POST" else {expected, "page above"}
                if outcome(response) not in allowed or response.recorded:
                    wrong.append((caller, method, page, outcome(response)))
    assert wrong == []


def test_each_role_is_let_into_its_own_pages(site):
    wrong = []
    for page, role in PAGES.items():
        for caller in (each for each in PEOPLES_ROLES if each.includes(role)):
            for method in ("GET", "POST"):
                response = site.send(site.sessions[caller], method, IN_A_PROJECT + page)
                may_record = method == "POST" and caller != Role.VIEWER
                refused = ("sign in", 403, 404) if method == "GET" else ("sign in", 403)
                if outcome(response) in refused or (response.recorded and not may_record):
                    wrong.append((caller, method, page, outcome(response)))
    assert wrong == []


def test_an_outsider_finds_no_row_under_their_own_projects_name(site):
    wrong = []
    for page in PAGES:
        for method in ("GET", "POST"):
            response = site.send(site.sessions["outsider"], method, IN_A_PROJECT + page, project="other")
            found = re.search(r"_id}|{name}|{number}", page) and outcome(response) not in (404, "page above")
            if found or response.recorded or THEIR_DATA.search(response.body):
                wrong.append((method, page, outcome(response)))
    assert wrong == []


def test_the_api_answers_each_token_as_its_table_says(site):
    answers = {}
    for operation in API:
        method, route = operation.split()
        body = site.body_for(route)
        responses = {name: site.send(site.tokens[name], method, route, body) for name in TOKENS}
        answers[operation] = tuple(response.status_code for response in responses.values())
        for name in ("stranger", "outsider"):
            assert not responses[name].recorded, operation
            assert method == "POST" or not THEIR_DATA.search(responses[name].body), operation
        for client in (Client(), site.sessions[Role.ADMIN]):
            assert site.send(client, method, route, body).status_code == 401, operation
        for other in (each for each in METHODS if f"{each} {route}" not in API):
            assert site.send(site.tokens[Role.ADMIN], other, route).status_code == 405, (other, route)
    assert answers == API


def test_the_public_routes_give_nothing_away(site):
    for client, expected in ((Client(), PUBLIC), (site.tokens["stranger"], PUBLIC | {"metrics": 403})):
        assert {route: site.send(client, "GET", route).status_code for route in PUBLIC} == expected
        for response in (site.send(client, method, route) for route in PUBLIC for method in METHODS):
            assert (response.recorded, THEIR_DATA.search(response.body)) == (False, None), response.request
