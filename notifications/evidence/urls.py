from django.urls import path

from notifications.evidence.views import integrity, pack_check, packs, retention
from notifications.recipients.views import holds, privacy

urlpatterns = [
    path("integrity/", integrity.overview, name="integrity"),
    path("check-a-pack/", pack_check.check, name="check-pack"),
    path("notices/evidence/", packs.for_filter, name="notices-evidence"),
    path("notices/<uuid:pk>/evidence/", packs.for_notice, name="notice-evidence"),
    path("privacy/", privacy.find, name="privacy"),
    path("privacy/held/<str:keys>/", privacy.held_on, name="data-subject"),
    path("privacy/held/<str:keys>/export/", privacy.export, name="export-data-subject"),
    path("privacy/held/<str:keys>/erase/", privacy.erase, name="erase-data-subject"),
    path("privacy/retention/", retention.change, name="retention"),
    path("privacy/retention/<slug:key>/", retention.change, name="template-retention"),
    path("holds/", holds.listing, name="holds"),
    path("holds/new/", holds.place, name="place-hold"),
    path("holds/<uuid:pk>/release/", holds.release, name="release-hold"),
]
