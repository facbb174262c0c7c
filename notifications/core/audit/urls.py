from django.urls import path

from notifications.core.audit import views
from notifications.core.navigation import MenuItem, Section

urlpatterns = [
    path("audit/", views.events, name="audit"),
    path("audit/export/", views.export, name="export-audit"),
]
navigation = [MenuItem(Section.COMPLIANCE, "Audit trail", "audit")]
