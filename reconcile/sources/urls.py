from django.urls import path

from notifications.console.navigation import Item, Section
from reconcile.sources import views
from reconcile.sources.unsubscribe import unsubscribe

urlpatterns = [
    path("unsubscribe/<str:token>/", unsubscribe, name="unsubscribe"),
    path("providers/", views.providers, name="providers"),
    path("providers/check/", views.check, name="check-providers"),
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/upload/", views.upload, name="upload-mail"),
    path("inbox/<uuid:pk>/", views.arrival, name="arrival"),
    path("inbox/<uuid:pk>/reveal/", views.reveal, name="reveal-arrival"),
]
navigation = [
    Item(Section.DELIVERY, "Providers", "providers"),
    Item(Section.DELIVERY, "Inbox", "inbox", place=1),
]
