from django.urls import path

from notifications.evidence.views import integrity, pack_check, packs, retention

urlpatterns = [
    path("integrity/", integrity.overview, name="integrity"),
    path("check-a-pack/", pack_check.check, name="check-pack"),
    path("notices/evidence/", packs.for_filter, name="notices-evidence"),
    path("notices/<uuid:pk>/evidence/", packs.for_notice, name="notice-evidence"),
    path("privacy/retention/", retention.change, name="retention"),
    path("privacy/retention/<slug:key>/", retention.change, name="template-retention"),
]
