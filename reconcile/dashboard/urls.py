from django.urls import path

from reconcile.dashboard import views

urlpatterns = [path("dashboard/", views.dashboard, name="dashboard")]
