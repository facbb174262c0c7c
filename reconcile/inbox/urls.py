from django.urls import path, re_path

from reconcile.inbox import views, webhooks

urlpatterns = [
    # Providers follow no redirect, so a URL that was pasted without its last slash must work too.
    re_path(r"^hooks/(?P<table>[\w-]+)/?$", webhooks.hook, name="hook"),
    path("unsubscribe/<str:token>/", views.unsubscribe, name="unsubscribe"),
    path("inbox/", views.InboxView.as_view(), name="inbox"),
    path("inbox/upload/", views.UploadMailView.as_view(), name="upload-mail"),
    path("inbox/<uuid:pk>/", views.event_detail, name="inbound-event"),
    path("inbox/<uuid:pk>/reveal/", views.RevealEventView.as_view(), name="reveal-inbound-event"),
    path("replies/", views.reply_list, name="replies"),
    path("replies/reveal/", views.RevealRepliesView.as_view(), name="reveal-replies"),
    path("replies/suppress/", views.SuppressRepliesView.as_view(), name="suppress-replies"),
    path("replies/dismiss/", views.DismissRepliesView.as_view(), name="dismiss-replies"),
]
