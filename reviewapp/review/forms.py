from django import forms

from reviewapp.review.models import Verdict


class VerdictForm(forms.Form):
    value = forms.TypedChoiceField(choices=Verdict.Value.choices, coerce=Verdict.Value)
    seen = forms.CharField()
    note = forms.CharField(required=False, max_length=4000)
    correction = forms.CharField(required=False)
    incident = forms.CharField(required=False)
    stopwatch = forms.CharField(required=False)

    def clean_correction(self) -> str:
        return str(self.cleaned_data["correction"]).replace("\r\n", "\n")
