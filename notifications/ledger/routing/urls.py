from django.urls import path

from notifications.ledger.routing.views import controls, observation, overview

_PROVIDER = "sending/provider/<str:name>/"
_TEMPLATE = "sending/template/<slug:key>/"

urlpatterns = [
    path("sending/", overview.overview, name="sending"),
    path(f"{_PROVIDER}pause/", controls.pause, name="pause-provider"),
    path(f"{_PROVIDER}resume/", controls.resume, name="resume-provider"),
    path(f"{_PROVIDER}settings/", controls.adjust, name="adjust-provider"),
    path(f"{_PROVIDER}observe/", observation.observe, name="observe-provider"),
    path(f"{_PROVIDER}enforce/", observation.enforce, name="enforce-provider"),
    path(f"{_PROVIDER}shown/", observation.shown, name="shown"),
    path(f"{_PROVIDER}shown/export/", observation.export, name="export-shown"),
    path(f"{_TEMPLATE}pause/", controls.pause, name="pause-template"),
    path(f"{_TEMPLATE}resume/", controls.resume, name="resume-template"),
    path(f"{_TEMPLATE}route/", controls.route, name="route-template"),
]
