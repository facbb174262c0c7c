from django.urls import path

from notifications.core.navigation import Item, Section
from reconcile.dashboard import views

urlpatterns = [path("dashboard/", views.dashboard, name="dashboard")]
navigation = [Item(Section.WATCH, "Dashboard", "dashboard")]
