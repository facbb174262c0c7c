from django.urls import path

from notifications.console.navigation import Item, Section
from notifications.evidence.pages import holds, integrity, pack_check, packs, people, retention

urlpatterns = [
    path("integrity/", integrity.overview, name="integrity"),
    path("check-a-pack/", pack_check.check, name="check-pack"),
    path("notices/evidence/", packs.for_filter, name="notices-evidence"),
    path("notices/<uuid:pk>/evidence/", packs.for_notice, name="notice-evidence"),
    path("privacy/", people.find, name="privacy"),
    path("privacy/held/<str:keys>/", people.held_on, name="data-subject"),
    path("privacy/held/<str:keys>/export/", people.export, name="export-data-subject"),
    path("privacy/held/<str:keys>/erase/", people.erase, name="erase-data-subject"),
    path("privacy/retention/", retention.change, name="retention"),
    path("privacy/retention/<slug:key>/", retention.change, name="template-retention"),
    path("holds/", holds.listing, name="holds"),
    path("holds/new/", holds.place, name="place-hold"),
    path("holds/<uuid:pk>/release/", holds.release, name="release-hold"),
]
navigation = [
    Item(Section.COMPLIANCE, "Integrity", "integrity"),
    Item(Section.COMPLIANCE, "Check a pack", "check-pack"),
    Item(Section.COMPLIANCE, "Legal holds", "holds"),
    Item(Section.COMPLIANCE, "Privacy", "privacy"),
]
