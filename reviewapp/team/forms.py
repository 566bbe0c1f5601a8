from django import forms
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.http import QueryDict

from reviewapp.accounts.models import User


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    username = forms.CharField(label="Name", disabled=True)

    class Meta:
        model = User
        fields = ["username"]


def password_form(user: User, data: QueryDict | None = None) -> "SetPasswordForm[User]":
    form = (PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, data)
    for field in form.fields.values():
        field.widget.attrs.pop("autofocus", None)
    return form
