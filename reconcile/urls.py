from django.urls import path

from notifications.console.navigation import Item
from reconcile.review import views as review

urlpatterns = [
    path("review/", review.queue, name="review"),
    path("review/<uuid:pk>/", review.case, name="case"),
    path("review/<uuid:pk>/<slug:name>/", review.settle, name="settle-case"),
]
navigation = [Item("Operations", "Review queue", "review")]
