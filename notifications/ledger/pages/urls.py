from django.urls import path

from notifications.console.navigation import Item, Section
from notifications.ledger.pages import attachments, cancelling, referring, views

urlpatterns = [
    path("notices/", views.notices, name="notices"),
    path("notices/<uuid:pk>/", views.notice, name="notice"),
    path("notices/<uuid:pk>/reveal/", views.reveal, name="reveal-notice"),
    path("notices/<uuid:pk>/cancel/", cancelling.cancel_notice, name="cancel-notice"),
    path("notices/<uuid:pk>/review/", referring.refer_notice, name="refer-notice"),
    path("notices/<uuid:pk>/attachments/<int:number>/", attachments.download, name="notice-attachment"),
]
navigation = [Item(Section.LOOK_UP, "Notices", "notices")]
