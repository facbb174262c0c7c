from django.urls import path

from reconcile.recovery import views

urlpatterns = [
    path("recovery/", views.overview, name="recovery"),
    path("recovery/<uuid:pk>/resume/", views.resume, name="resume-after-restore"),
]
