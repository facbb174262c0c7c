from django.urls import path

from reconcile.recovery import views

urlpatterns = [
    path("recovery/", views.overview, name="recovery"),
    path("recovery/<uuid:pk>/resume/", views.ResumeView.as_view(), name="resume-after-restore"),
]
