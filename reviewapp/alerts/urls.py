from django.urls import path

from reviewapp.alerts import views

app_name = "alerts"
urlpatterns = [path("settings/channels/", views.index, name="channels")]
