from django.urls import path

from notifications.suppression.views import actions, imports, lists, rules

urlpatterns = [
    path("suppressions/", lists.suppressions, name="suppressions"),
    path("suppressions/export/", lists.export, name="export-suppressions"),
    path("suppressions/add/", actions.add, name="add-suppressions"),
    path("suppressions/lift/", actions.lift_matching, name="lift-matching"),
    path("suppressions/lift/selected/", actions.lift_selected, name="lift-selected"),
    path("suppressions/lift/addresses/", actions.lift_addresses, name="lift-addresses"),
    path("suppressions/import/", imports.upload, name="import-suppressions"),
    path("suppressions/import/<uuid:pk>/", imports.report, name="suppression-report"),
    path("suppressions/import/<uuid:pk>/download/", imports.download, name="download-suppression-report"),
    path("suppressions/imported/<uuid:pk>/", lists.imported, name="suppression-import"),
    path("suppressions/<uuid:pk>/", lists.suppression, name="suppression"),
    path("suppressions/<uuid:pk>/reveal/", lists.reveal, name="reveal-suppression"),
    path("suppressions/<uuid:pk>/lift/", actions.lift, name="lift-suppression"),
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
