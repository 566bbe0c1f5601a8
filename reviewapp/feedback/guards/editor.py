"""The page on which a guard is written: its rule, its back-test and its proof, before anything is saved."""

from typing import Any

from django import forms
from django.http import QueryDict

from harness import JobError
from harness.analysis.guards import Guard as GuardRule
from harness.common.text import digest
from reviewapp.core.errors import Refusal
from reviewapp.feedback.guards import authoring, drafting, proving
from reviewapp.feedback.guards.backtest import back_tests
from reviewapp.feedback.guards.models import Guard, Mode, Specimen
from reviewapp.platform.accounts.models import User

OWN_ANSWER, OTHER_RUN, NONE_YET, KEPT = "answer", "number", "none", "kept"


class ChangeForm(forms.Form):
    revision = forms.IntegerField(required=False, min_value=0)
    """That of the guard when its sender opened the page."""
    reason = forms.CharField(required=False, max_length=2_000, widget=forms.Textarea({"rows": 2, "data-draft": True}))


class ModeForm(ChangeForm):
    mode = forms.TypedChoiceField(choices=Mode.choices, coerce=Mode)


class GuardForm(ChangeForm):
    rule = forms.CharField(
        max_length=20_000,
        widget=forms.Textarea({"rows": 12, "spellcheck": "false", "class": "code", "data-draft": True}),
    )
    counterpart = forms.RegexField(rf"^(\d{{1,18}}|{OWN_ANSWER}|{OTHER_RUN}|{NONE_YET}|{KEPT})$", required=False)
    answer = forms.CharField(
        label="The answer as it should have been",
        required=False,
        widget=forms.Textarea({"rows": 3, "data-draft": True}),
    )
    number = forms.IntegerField(label="The run’s number", required=False, min_value=1, max_value=10**18)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_rule(self) -> GuardRule:
        try:
            return GuardRule.from_yaml(self.cleaned_data["rule"])
        except JobError as error:
            raise forms.ValidationError([problem.replace("rule:", "Line ", 1) for problem in error.problems]) from None

    @property
    def chosen(self) -> tuple[int | None, str]:
        """The clean counterpart: a run, or a person's answer."""
        data = self.cleaned_data
        if data["counterpart"] == OWN_ANSWER:
            return None, data["answer"].replace("\r\n", "\n")
        if data["counterpart"] == OTHER_RUN:
            return data["number"], ""
        return int(data["counterpart"]) if data["counterpart"].isdecimal() else None, ""


class Editor:
    """`guard` may be one that is not saved yet. Without `sent`, the page starts from `rule`."""

    def __init__(self, guard: Guard, failing: Specimen, rule: GuardRule, sent: QueryDict | None) -> None:
        self.guard, self.failing = guard, failing
        self.kept = guard.specimens.filter(failing=False, run=None, answer="").first() if guard.pk else None
        """A counterpart of which there is only the guard's copy: its run is gone, or it came from a file."""
        self.form = GuardForm(sent or self._start(rule))
        self.rule: GuardRule | None = self.form.cleaned_data["rule"] if self.form.is_valid() else None
        self.clean, self.problem = None, ""
        self.revision: int = self.form.cleaned_data.get("revision") or 0
        """The one that this person's text started from. It stays the same however often they test."""
        self.theirs: Guard | None = None
        """The guard as someone else has saved it since."""
        if self.rule and self.form.cleaned_data["counterpart"] == KEPT:
            self.clean = self.kept
        elif self.rule:
            try:
                self.clean = drafting.counterpart(guard.incident, failing, *self.form.chosen)
            except Refusal as refusal:
                self.problem = str(refusal)

    @property
    def is_tested(self) -> bool:
        """The person has seen the back-test of this very rule."""
        return bool(self.rule and not self.problem and self.form.cleaned_data["seen"] == self.seen)

    @property
    def seen(self) -> str:
        return digest(self.rule.behaviour if self.rule else None)

    @property
    def twin(self) -> Guard | None:
        """For a new guard, one of its incident that differs only in name, as Back and Save would make."""
        others = () if self.guard.pk else self.guard.incident.guards.all()
        return next((g for g in others if self.rule and self.rule.model_copy(update={"name": g.name}) == g.rule), None)

    def save(self, by: User) -> Guard:
        assert self.rule
        self.guard.revision, reason = self.revision, self.form.cleaned_data["reason"]
        try:
            return authoring.save(self.guard, self.rule, self.failing, self.clean, by, reason)
        except authoring.Changed as changed:
            self.theirs, self.revision = changed.current, changed.current.revision
            raise

    def context(self) -> dict[str, Any]:
        if not self.rule:
            return {"editor": self, "form": self.form}
        offered = drafting.counterparts(self.guard.incident, self.rule)
        if self.clean and self.clean.run and not self.clean.answer and self.clean.run not in offered:
            offered.insert(0, self.clean.run)
        return {
            "editor": self,
            "form": self.form,
            "test": back_tests(self.guard.project, self.rule.job, [self.rule])[self.rule],
            "proof": proving.prove(self.rule, self.failing, self.clean),
            "offered": offered,
        }

    def _start(self, rule: GuardRule) -> dict[str, str]:
        """The counterpart is the guard's own, or else a correction, or else a run that was judged fine."""
        clean = self.guard.specimens.filter(failing=False).first() if self.guard.pk else None
        output = getattr(self.failing.run, "output", None)
        answer = clean.answer if clean else output.right_answer if output and not rule.call else ""
        if self.kept and self.kept.episode.events:
            choice = KEPT
        elif answer or (clean and clean.run_id):
            choice = OWN_ANSWER if answer or not clean else str(clean.run_id)
        else:
            fine = (run for run in drafting.counterparts(self.guard.incident, rule) if hasattr(run, "label"))
            choice = next((str(run.pk) for run in fine), NONE_YET)
        return {"rule": rule.as_yaml(), "counterpart": choice, "answer": answer, "revision": str(self.guard.revision)}
