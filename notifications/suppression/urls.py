from django.urls import path

from notifications.suppression.views import imports, lifts, rules, suppressions

urlpatterns = [
    path("suppressions/", suppressions.SuppressionListView.as_view(), name="suppressions"),
    path("suppressions/export/", suppressions.ExportView.as_view(), name="export-suppressions"),
    path("suppressions/add/", suppressions.AddView.as_view(), name="add-suppressions"),
    path("suppressions/lift/", lifts.LiftMatchingView.as_view(), name="lift-matching"),
    path("suppressions/lift/selected/", lifts.LiftSelectedView.as_view(), name="lift-selected"),
    path("suppressions/lift/addresses/", lifts.LiftAddressesView.as_view(), name="lift-addresses"),
    path("suppressions/import/", imports.UploadView.as_view(), name="import-suppressions"),
    path("suppressions/import/<uuid:pk>/", imports.ReportView.as_view(), name="suppression-report"),
    path(
        "suppressions/import/<uuid:pk>/download/",
        imports.DownloadView.as_view(),
        name="download-suppression-report",
    ),
    path("suppressions/imported/<uuid:pk>/", suppressions.imported, name="suppression-import"),
    path("suppressions/<uuid:pk>/", suppressions.detail, name="suppression"),
    path("suppressions/<uuid:pk>/reveal/", suppressions.RevealView.as_view(), name="reveal-suppression"),
    path("suppressions/<uuid:pk>/lift/", lifts.LiftOneView.as_view(), name="lift-suppression"),
    path("suppression-rules/", rules.versions, name="suppression-rules"),
    path("suppression-rules/propose/", rules.ProposeView.as_view(), name="propose-suppression-rules"),
    path(
        "suppression-rules/<int:pk>/approve/", rules.ApproveView.as_view(), name="approve-suppression-rules"
    ),
    path("suppression-rules/<int:pk>/reject/", rules.RejectView.as_view(), name="reject-suppression-rules"),
    path(
        "suppression-rules/<int:pk>/withdraw/",
        rules.WithdrawView.as_view(),
        name="withdraw-suppression-rules",
    ),
]
