from django import forms

import harness.guards
from harness import JobError

OWN_ANSWER, OTHER_RUN, NONE_YET = "answer", "number", "none"


class GuardForm(forms.Form):
    rule = forms.CharField(
        max_length=20_000, widget=forms.Textarea({"rows": 12, "spellcheck": "false", "class": "code"})
    )
    counterpart = forms.RegexField(rf"^(\d{{1,18}}|{OWN_ANSWER}|{OTHER_RUN}|{NONE_YET})$", required=False)
    answer = forms.CharField(
        label="The answer as it should have been", required=False, widget=forms.Textarea({"rows": 3})
    )
    number = forms.IntegerField(label="The run’s number", required=False, min_value=1, max_value=10**18)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_rule(self) -> harness.guards.Guard:
        try:
            return harness.guards.Guard.from_yaml(self.cleaned_data["rule"])
        except JobError as error:
            raise forms.ValidationError([problem.replace("rule:", "Line ", 1) for problem in error.problems]) from None

    @property
    def chosen(self) -> tuple[int | None, str]:
        """The clean counterpart: a run, or a person's answer."""
        data = self.cleaned_data
        if data["counterpart"] == OWN_ANSWER:
            return None, data["answer"].replace("\r\n", "\n")
        return data["number"] if data["counterpart"] == OTHER_RUN else int(data["counterpart"]) if data[
            "counterpart"
        ].isdecimal() else None, ""
