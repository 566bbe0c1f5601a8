"""Putting runs into incidents. Callers hold the run's lock."""

from reviewapp.accounts.models import User
from reviewapp.incidents.models import Incident
from reviewapp.runs.models import Label, Run


def follow_verdict(run: Run, by: User, label: Label | None, choice: str) -> str:
    """Open or join an incident if the run failed, and take it out again if not. Returns words to end a sentence."""
    return ""


def recur(incident: Incident, run: Run, guard: str) -> None:
    """A proven guard of the incident fired on a later run."""
