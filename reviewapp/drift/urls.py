from django.urls import path

from reviewapp.drift import views

app_name = "drift"
urlpatterns = [
    path("jobs/<job:name>/drift/", views.index, name="index"),
    path("jobs/<job:name>/drift/change/", views.change, name="change"),
]
