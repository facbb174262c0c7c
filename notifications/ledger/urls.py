from django.urls import path

from notifications.ledger.views import attachments, cancelling, notices, referring

urlpatterns = [
    path("notices/", notices.notices, name="notices"),
    path("notices/<uuid:pk>/", notices.notice, name="notice"),
    path("notices/<uuid:pk>/reveal/", notices.reveal, name="reveal-notice"),
    path("notices/<uuid:pk>/cancel/", cancelling.cancel_notice, name="cancel-notice"),
    path("notices/<uuid:pk>/review/", referring.refer_notice, name="refer-notice"),
    path("notices/<uuid:pk>/attachments/<int:number>/", attachments.download, name="notice-attachment"),
]
