from django.urls import path

from notifications.ledger.routing import views

_PROVIDER = "sending/provider/<str:name>/"
_TEMPLATE = "sending/template/<slug:key>/"

urlpatterns = [
    path("sending/", views.overview, name="sending"),
    path(f"{_PROVIDER}pause/", views.pause, name="pause-provider"),
    path(f"{_PROVIDER}resume/", views.resume, name="resume-provider"),
    path(f"{_PROVIDER}settings/", views.adjust, name="adjust-provider"),
    path(f"{_PROVIDER}observe/", views.observe, name="observe-provider"),
    path(f"{_PROVIDER}enforce/", views.enforce, name="enforce-provider"),
    path(f"{_PROVIDER}shown/", views.shown, name="shown"),
    path(f"{_PROVIDER}shown/export/", views.export, name="export-shown"),
    path(f"{_TEMPLATE}pause/", views.pause, name="pause-template"),
    path(f"{_TEMPLATE}resume/", views.resume, name="resume-template"),
    path(f"{_TEMPLATE}route/", views.route, name="route-template"),
]
