from django.urls import path

from notifications.core.audit import views

urlpatterns = [
    path("audit/", views.TrailView.as_view(), name="audit"),
    path("audit/search/", views.SearchView.as_view(), name="search-audit"),
    path("audit/export/", views.ExportView.as_view(), name="export-audit"),
]
