from django.urls import path

from reconcile.review import views as review

urlpatterns = [
    path("review/", review.queue, name="review"),
    path("review/all/", review.choose_for_all, name="all-cases"),
    path("review/all/<slug:name>/", review.settle_all, name="settle-all"),
    path("review/<uuid:pk>/", review.case, name="case"),
    path("review/<uuid:pk>/<slug:name>/", review.settle, name="settle-case"),
    path("notices/cancel/", review.sweep_notices, {"name": "cancel"}, name="cancel-notices"),
    path("notices/review/", review.sweep_notices, {"name": "review"}, name="refer-notices"),
]
