from django.urls import path

from reviewapp.deliveries import views

app_name = "deliveries"
urlpatterns = [
    path("receipt/<slug:token>", views.receipt, name="receipt"),
    path("p/<slug:project>/runs/<int:run_id>/resend/", views.resend, name="resend"),
]
