import os
import subprocess
import sys

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from reviewapp.accounts import people, tokens
from reviewapp.accounts.models import Project, Role, Token
from reviewapp.approvals.models import UnknownOutcome
from tests.support.jobs import pay
from tests.support.people import Person

FOR_VIEWERS = {
    *("", "status/", "settings/", "settings/password/", "queue/", "queue/all/", "jobs/", "jobs/bank/", "jobs/bank/v1/"),
    *("ledger/", "ledger/1/", "ledger/export.csv", "runs/", "runs/R/", "runs/R/steps/1.txt"),
    *("approvals/", "approvals/A/", "outcomes/O/", "connect/"),
}
FOR_ADMINS = {"settings/tokens/", "settings/tokens/revoke/", "connect/token/", "connect/patterns/"}


def project_routes(patterns=None, prefix=""):
    """Every route under a project, so that a new one cannot be left out of these tests."""
    values = {"<slug:name>": "bank", "<job:name>": "bank", "<int:number>": "1", "<slug:extension>": "csv"}
    values |= {"<int:run_id>": "R", "<int:approval_id>": "A", "<int:outcome_id>": "O"}
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from project_routes(pattern.url_patterns, route)
        elif route.startswith("p/<slug:project>/"):
            for placeholder, value in values.items():
                route = route.replace(placeholder, value)
            yield route.removeprefix("p/<slug:project>/")


@pytest.fixture
def statuses(start):
    run = start(pay(500), "Paid.")
    approval = run.approvals.get()
    outcome = UnknownOutcome.objects.create(project=run.project, run=run, call_id=approval.call_id, arguments={})

    def walk(client, slug="shop"):
        ids = str.maketrans({"R": str(run.pk), "A": str(approval.pk), "O": str(outcome.pk)})
        return {route: client.post(f"/p/{slug}/{route.translate(ids)}") for route in project_routes()}

    return walk


def having(responses, status):
    return {route for route, response in responses.items() if response.status_code == status}


def test_every_route_sends_strangers_and_tokens_to_sign_in(statuses, project):
    client = Client(headers={"Authorization": f"Bearer {tokens.create(project, 'bot', Role.ADMIN)}"})
    assert {response.url.partition("?")[0] for response in statuses(client).values()} == {"/sign-in/"}


def test_an_outsider_finds_nothing_under_either_projects_name(statuses):
    outsider = Person(Project.objects.create(slug="other"), "eve", Role.ADMIN)
    assert having(statuses(outsider.client), 404) == set(project_routes())
    about_rows = {route for route in project_routes() if set(route) & set("RAO1") or "bank" in route}
    assert having(statuses(outsider.client, "other"), 404) == about_rows
    for place in ("runs/", "approvals/", "jobs/", "ledger/", "queue/all/"):
        assert "bank" not in outsider.get(place).text


def test_roles(statuses, project):
    refused = {
        role: having(statuses(Person(project, role, role).client), 403) for role in ("viewer", "reviewer", "admin")
    }
    assert refused == {"viewer": set(project_routes()) - FOR_VIEWERS, "reviewer": FOR_ADMINS, "admin": set()}


def test_a_form_from_another_site_is_refused(start, ana):
    form = ana.form(start(pay(500), "Paid.").approvals.get(), "answer")
    ana.client.handler.enforce_csrf_checks = True
    response = ana.client.post(
        form.action, {**form.fields, "decision": "approve"}, headers={"Origin": "http://other.test"}
    )
    assert response.status_code == 403


def test_a_link_signs_in_once_and_there_is_no_default_password(project):
    admin = people.first_admin(project)
    link = people.sign_in_link(admin)
    assert not admin.has_usable_password()
    assert Client().get(link, follow=True).context["member"].is_admin
    assert "already used" in Client().get(link, follow=True).text


def test_a_password_set_on_the_page_signs_in_and_leads_back_to_the_card(start, ana):
    card = start(pay(500), "Paid.").approvals.get().get_absolute_url()
    assert "too short" in ana.post("settings/password/", new_password1="short", new_password2="short").text
    ana.post("settings/password/", new_password1="a long phrase", new_password2="a long phrase")
    phone = Client()
    assert phone.post(phone.get(card).url, {"username": "ana", "password": "a long phrase"}).url == card


def test_a_token_is_stored_hashed_sees_one_project_and_can_be_revoked(start):
    run = start("Hi.")
    admin = Person(Project.objects.create(slug="other"), "eve", Role.ADMIN)
    secret = admin.post("settings/tokens/", name="ci", role="viewer").context["new_token"]
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in str(list(Token.objects.values())) + admin.get("settings/").text
    assert client.get("/api/v1/runs").json() == {"count": 0, "items": []}
    assert client.get(f"/api/v1/runs/{run.pk}").json()["error"]["code"] == "not_found"
    assert client.get("/api/v1/runs?limit=0").json()["error"]["message"].startswith("limit:")
    assert client.get("/api/v1/nothing").json()["error"]["code"] == "not_found"
    admin.post("settings/tokens/revoke/", name="ci")
    assert client.get("/api/v1/runs").status_code == Client().get("/api/v1/runs").status_code == 401


def test_one_setting_drives_links_hosts_and_csrf():
    shown = "PUBLIC_URL, ALLOWED_HOSTS[0], *CSRF_TRUSTED_ORIGINS, CSRF_COOKIE_SECURE"
    code = f"from reviewapp.settings import *; print({shown})"
    environment = {**os.environ, "SECONDLOOK_PUBLIC_URL": "https://Review.example.com:8443/"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()
    assert printed == [
        "https://review.example.com:8443",
        "review.example.com",
        "https://review.example.com:8443",
        "True",
    ]
