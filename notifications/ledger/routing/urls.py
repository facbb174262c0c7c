from django.urls import path

from notifications.ledger.routing import views

_PROVIDER = "sending/provider/<str:name>/"
_TEMPLATE = "sending/template/<slug:key>/"

urlpatterns = [
    path("sending/", views.overview, name="sending"),
    path(f"{_PROVIDER}pause/", views.PauseView.as_view(), name="pause-provider"),
    path(f"{_PROVIDER}resume/", views.ResumeView.as_view(), name="resume-provider"),
    path(f"{_PROVIDER}settings/", views.ProviderSettingsView.as_view(), name="adjust-provider"),
    path(f"{_PROVIDER}observe/", views.ObserveView.as_view(), name="observe-provider"),
    path(f"{_PROVIDER}enforce/", views.EnforceView.as_view(), name="enforce-provider"),
    path(f"{_PROVIDER}shown/", views.ShownListView.as_view(), name="shown"),
    path(f"{_PROVIDER}shown/export/", views.ExportShownView.as_view(), name="export-shown"),
    path(f"{_TEMPLATE}pause/", views.PauseView.as_view(), name="pause-template"),
    path(f"{_TEMPLATE}resume/", views.ResumeView.as_view(), name="resume-template"),
    path(f"{_TEMPLATE}route/", views.RouteView.as_view(), name="route-template"),
]
