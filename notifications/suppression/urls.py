from django.urls import path

from notifications.suppression.views import imports, lifts, rules, suppressions

urlpatterns = [
    path("suppressions/", suppressions.suppressions, name="suppressions"),
    path("suppressions/export/", suppressions.export, name="export-suppressions"),
    path("suppressions/add/", lifts.add, name="add-suppressions"),
    path("suppressions/lift/", lifts.lift_matching, name="lift-matching"),
    path("suppressions/lift/selected/", lifts.lift_selected, name="lift-selected"),
    path("suppressions/lift/addresses/", lifts.lift_addresses, name="lift-addresses"),
    path("suppressions/import/", imports.upload, name="import-suppressions"),
    path("suppressions/import/<uuid:pk>/", imports.report, name="suppression-report"),
    path("suppressions/import/<uuid:pk>/download/", imports.download, name="download-suppression-report"),
    path("suppressions/imported/<uuid:pk>/", suppressions.imported, name="suppression-import"),
    path("suppressions/<uuid:pk>/", suppressions.suppression, name="suppression"),
    path("suppressions/<uuid:pk>/reveal/", suppressions.reveal, name="reveal-suppression"),
    path("suppressions/<uuid:pk>/lift/", lifts.lift, name="lift-suppression"),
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
