from django.urls import path

from notifications.core.navigation import MenuItem, Section
from reconcile.dashboard import views

urlpatterns = [path("dashboard/", views.dashboard, name="dashboard")]
navigation = [MenuItem(Section.WATCH, "Dashboard", "dashboard")]
