from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.ledger.models import Kind
from reviewapp.ledger.record import record
from reviewapp.observations.models import Comment
from reviewapp.runs.models import Run


@transaction.atomic
def add(run: Run, by: User, text: str) -> None:
    run = run.locked()
    Comment.objects.create(run=run, author=by, text=text)
    record(run.project, Kind.COMMENTED, by, "Commented", subject=f"run:{run.pk}", job=run.name, run=run.pk, reason=text)
