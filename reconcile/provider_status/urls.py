from django.urls import path

from reconcile.provider_status import replies, views
from reconcile.provider_status.unsubscribe import unsubscribe

urlpatterns = [
    path("unsubscribe/<str:token>/", unsubscribe, name="unsubscribe"),
    path("providers/", views.providers, name="providers"),
    path("providers/check/", views.check, name="check-providers"),
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/upload/", views.upload, name="upload-mail"),
    path("inbox/<uuid:pk>/", views.arrival, name="arrival"),
    path("inbox/<uuid:pk>/reveal/", views.reveal, name="reveal-arrival"),
    path("replies/", replies.waiting, name="replies"),
    path("replies/reveal/", replies.reveal, name="reveal-replies"),
    path("replies/suppress/", replies.suppress, name="suppress-replies"),
    path("replies/dismiss/", replies.dismiss, name="dismiss-replies"),
]
