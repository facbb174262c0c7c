from django.urls import path

from notifications.jobs import views

urlpatterns = [
    path("jobs/", views.own_jobs, name="jobs"),
    path("jobs/<uuid:pk>/", views.progress, name="job"),
]
