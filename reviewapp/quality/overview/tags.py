from django import template

from reviewapp.feedback.guards.models import ENFORCING
from reviewapp.oversight.review.models import Verdict
from reviewapp.platform.accounts.models import Member

register = template.Library()


@register.filter
def first_steps(member: Member) -> dict[str, bool]:
    """Whether each is done. It is empty once all are, and for those who could not take them."""
    if not member.is_admin:
        return {}
    project = member.project
    jobs = project.jobs.exclude(current=None).select_related("current")
    done = {
        "runs": project.runs.exists(),
        "verdict": Verdict.objects.filter(run__project=project).exists(),
        "rule": project.guards.filter(mode__in=ENFORCING).exists() or any(job.definition.rules for job in jobs),
        "channel": project.channels.shared().exists(),
    }
    return {} if all(done.values()) else done
