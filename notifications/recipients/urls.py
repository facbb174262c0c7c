from django.urls import path

from notifications.recipients.views import holds, privacy, recipient

urlpatterns = [
    path("recipients/<uuid:key>/", recipient.recipient, name="recipient"),
    path("recipients/<uuid:key>/missed/", recipient.send_missed, name="send-missed"),
    path("recipients/copy/<uuid:pk>/", recipient.send_copy, name="send-copy"),
    path("notices/send-suppressed/", recipient.send_suppressed, name="send-suppressed"),
    path("privacy/", privacy.find, name="privacy"),
    path("privacy/held/<str:keys>/", privacy.held_on, name="data-subject"),
    path("privacy/held/<str:keys>/export/", privacy.export, name="export-data-subject"),
    path("privacy/held/<str:keys>/erase/", privacy.erase, name="erase-data-subject"),
    path("holds/", holds.listing, name="holds"),
    path("holds/new/", holds.place, name="place-hold"),
    path("holds/<uuid:pk>/release/", holds.release, name="release-hold"),
]
