from django.urls import path

from notifications.core.navigation import Item, Section
from reconcile.recovery import views

urlpatterns = [
    path("recovery/", views.overview, name="recovery"),
    path("recovery/<uuid:pk>/resume/", views.resume, name="resume-after-restore"),
]
navigation = [Item(Section.DELIVERY, "Recovery", "recovery", place=2)]
