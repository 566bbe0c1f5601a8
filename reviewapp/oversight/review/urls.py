from django.urls import path

from reviewapp.oversight.review import group_views, overdue, uploads, views

app_name = "review"
urlpatterns = [
    path("queue/", views.first, name="first"),
    path("queue/all/", views.listing, name="list"),
    path("queue/overdue/", overdue.page, name="overdue"),
    path("queue/group/", group_views.offer, name="group"),
    path("queue/group/verdict/", group_views.judge, name="group-judge"),
    path("queue/group/given/", group_views.given, name="group-given"),
    path("queue/group/undo/", group_views.undo, name="group-undo"),
    path("runs/<int:run_id>/review/", views.screen, name="screen"),
    path("runs/<int:run_id>/review/whole/", views.screen, {"whole": True}, name="whole"),
    path("runs/<int:run_id>/review/next/", views.preview, name="preview"),
    path("runs/<int:run_id>/verdict/", views.judge, name="judge"),
    path("runs/<int:run_id>/skip/", views.skip, name="skip"),
    path("runs/<int:run_id>/assign/", views.assign, name="assign"),
    path("runs/<int:run_id>/take-over/", views.take_over, name="take-over"),
    path("runs/<int:run_id>/lease/", views.renew, name="renew"),
    path("import/", uploads.upload, name="upload"),
]
