from django.urls import path

from notifications.ledger import views

urlpatterns = [
    path("notices/", views.NoticeListView.as_view(), name="notices"),
    path("notices/cancel/", views.ListActionView.as_view(), {"name": "cancel"}, name="cancel-notices"),
    path("notices/review/", views.ListActionView.as_view(), {"name": "review"}, name="refer-notices"),
    path("notices/<uuid:pk>/", views.notice_detail, name="notice"),
    path("notices/<uuid:pk>/reveal/", views.RevealView.as_view(), name="reveal-notice"),
    path("notices/<uuid:pk>/cancel/", views.CancelNoticeView.as_view(), name="cancel-notice"),
    path("notices/<uuid:pk>/review/", views.ReferNoticeView.as_view(), name="refer-notice"),
    path(
        "notices/<uuid:pk>/attachments/<int:number>/",
        views.DownloadAttachmentView.as_view(),
        name="notice-attachment",
    ),
]
