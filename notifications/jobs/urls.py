from django.urls import path

from notifications.jobs import views

urlpatterns = [
    path("jobs/", views.JobListView.as_view(), name="jobs"),
    path("jobs/<uuid:pk>/", views.progress, name="job"),
    path("jobs/<uuid:pk>/stop/", views.StopJobView.as_view(), name="stop-job"),
]
