from django.urls import path

from notifications.evidence import views

urlpatterns = [
    path("integrity/", views.IntegrityView.as_view(), name="integrity"),
    path("check-a-pack/", views.CheckPackView.as_view(), name="check-pack"),
    path("notices/evidence/", views.FilteredPackView.as_view(), name="notices-evidence"),
    path("notices/<uuid:pk>/evidence/", views.NoticePackView.as_view(), name="notice-evidence"),
    path("privacy/retention/", views.RetentionView.as_view(), name="retention"),
    path("privacy/retention/<slug:key>/", views.RetentionView.as_view(), name="template-retention"),
]
