from django.urls import path

from notifications.core.navigation import MenuItem, Section
from reconcile.recovery import views

urlpatterns = [
    path("recovery/", views.overview, name="recovery"),
    path("recovery/<uuid:pk>/resume/", views.resume, name="resume-after-restore"),
]
navigation = [MenuItem(Section.DELIVERY, "Recovery", "recovery", place=2)]
