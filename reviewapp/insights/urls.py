from django.urls import path

from reviewapp.insights import views

app_name = "insights"
urlpatterns = [path("overview/", views.index, name="index")]
