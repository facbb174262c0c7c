from django.urls import path

from notifications.console.navigation import Item, Section
from notifications.suppression.pages import changing, imports, looking, rules

urlpatterns = [
    path("suppressions/", looking.suppressions, name="suppressions"),
    path("suppressions/export/", looking.export, name="export-suppressions"),
    path("suppressions/add/", changing.add, name="add-suppressions"),
    path("suppressions/lift/", changing.lift_matching, name="lift-matching"),
    path("suppressions/lift/selected/", changing.lift_selected, name="lift-selected"),
    path("suppressions/lift/addresses/", changing.lift_addresses, name="lift-addresses"),
    path("suppressions/import/", imports.upload, name="import-suppressions"),
    path("suppressions/import/<uuid:pk>/", imports.report, name="suppression-report"),
    path("suppressions/import/<uuid:pk>/download/", imports.download, name="download-suppression-report"),
    path("suppressions/imported/<uuid:pk>/", looking.imported, name="suppression-import"),
    path("suppressions/<uuid:pk>/", looking.suppression, name="suppression"),
    path("suppressions/<uuid:pk>/reveal/", looking.reveal, name="reveal-suppression"),
    path("suppressions/<uuid:pk>/lift/", changing.lift, name="lift-suppression"),
    path("suppression-rules/", rules.versions, name="suppression-rules"),
    path("suppression-rules/propose/", rules.propose, name="propose-suppression-rules"),
    path(
        "suppression-rules/<int:version>/approve/",
        rules.decide,
        {"approve": True},
        "approve-suppression-rules",
    ),
    path(
        "suppression-rules/<int:version>/reject/",
        rules.decide,
        {"approve": False},
        "reject-suppression-rules",
    ),
    path("suppression-rules/<int:version>/withdraw/", rules.withdraw, name="withdraw-suppression-rules"),
]
navigation = [
    Item(Section.LOOK_UP, "Suppressions", "suppressions"),
    Item(Section.COMPLIANCE, "Suppression rules", "suppression-rules", place=1),
]
