from django.urls import path

from notifications.content.translations.selectors import SHARED, TEMPLATE
from templates_admin.translations import views

_TEMPLATE, _SHARED = "translations/templates/<slug:key>/", "translations/shared/<slug:key>/"

urlpatterns = [
    path("translations/", views.overview, name="translations"),
    path("translations/export/", views.ExportView.as_view(), name="export-translations"),
    path("translations/import/", views.ImportView.as_view(), name="import-translations"),
    path(_TEMPLATE, views.detail, {"kind": TEMPLATE}, name="template-translations"),
    path(_SHARED, views.detail, {"kind": SHARED}, name="shared-translations"),
    path(
        "translations/confirm/<slug:key>/<slug:kind>/",
        views.ConfirmView.as_view(),
        name="confirm-translations",
    ),
]
