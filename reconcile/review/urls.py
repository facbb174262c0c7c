from django.urls import path

from reconcile.review import views

urlpatterns = [
    path("review/", views.QueueView.as_view(), name="review"),
    path("review/all/", views.bulk_choices, name="all-cases"),
    path("review/all/<slug:name>/", views.DecideAllView.as_view(), name="settle-all"),
    path("review/<uuid:pk>/", views.case_detail, name="case"),
    path("review/<uuid:pk>/<slug:name>/", views.DecideView.as_view(), name="settle-case"),
]
