from django.urls import path

from notifications.ledger import views

urlpatterns = [
    path("notices/", views.notice_list, name="notices"),
    path("notices/<uuid:pk>/", views.notice_detail, name="notice"),
    path("notices/<uuid:pk>/reveal/", views.reveal, name="reveal-notice"),
    path("notices/<uuid:pk>/cancel/", views.cancel_notice, name="cancel-notice"),
    path("notices/<uuid:pk>/review/", views.refer_notice, name="refer-notice"),
    path("notices/<uuid:pk>/attachments/<int:number>/", views.download_attachment, name="notice-attachment"),
]
