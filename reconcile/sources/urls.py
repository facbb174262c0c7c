from django.urls import path, re_path

from notifications.console.navigation import Item
from reconcile.inbox.hooks import hook
from reconcile.sources import views
from reconcile.sources.unsubscribe import unsubscribe

urlpatterns = [
    # Providers follow no redirect, so a URL that was pasted without its last slash must work too.
    re_path(r"^hooks/(?P<table>[\w-]+)/?$", hook, name="hook"),
    path("unsubscribe/<str:token>/", unsubscribe, name="unsubscribe"),
    path("providers/", views.providers, name="providers"),
    path("providers/check/", views.check, name="check-providers"),
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/upload/", views.upload, name="upload-mail"),
    path("inbox/<uuid:pk>/", views.arrival, name="arrival"),
    path("inbox/<uuid:pk>/reveal/", views.reveal, name="reveal-arrival"),
]
navigation = [Item("Operations", "Providers", "providers"), Item("Operations", "Inbox", "inbox")]
