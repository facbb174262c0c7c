from django.urls import path

from notifications.recipients.views import recipient
from reconcile.review import views as review

urlpatterns = [
    path("review/", review.queue, name="review"),
    path("review/all/", review.choose_for_all, name="all-cases"),
    path("review/all/<slug:name>/", review.settle_all, name="settle-all"),
    path("review/<uuid:pk>/", review.case, name="case"),
    path("review/<uuid:pk>/<slug:name>/", review.settle, name="settle-case"),
    path("recipients/<uuid:key>/", recipient.recipient, name="recipient"),
    path("recipients/<uuid:key>/missed/", recipient.send_missed, name="send-missed"),
    path("notices/send-suppressed/", recipient.send_suppressed, name="send-suppressed"),
    path("notices/cancel/", review.sweep_notices, {"name": "cancel"}, name="cancel-notices"),
    path("notices/review/", review.sweep_notices, {"name": "review"}, name="refer-notices"),
    path("recipients/copy/<uuid:pk>/", recipient.send_copy, name="send-copy"),
]
