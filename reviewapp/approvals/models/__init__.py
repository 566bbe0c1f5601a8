from reviewapp.approvals.models.approval import Approval, ApprovalQuerySet, Requirement, Vote
from reviewapp.approvals.models.interventions import Guidance, Intervention
from reviewapp.approvals.models.questions import Question, QuestionQuerySet, UnknownOutcome

__all__ = [
    "Approval",
    "ApprovalQuerySet",
    "Guidance",
    "Intervention",
    "Question",
    "QuestionQuerySet",
    "Requirement",
    "UnknownOutcome",
    "Vote",
]
