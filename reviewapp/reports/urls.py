from django.urls import path

from reviewapp.reports import views

app_name = "reports"
urlpatterns = [path("report/<str:token>", views.form, name="form")]
