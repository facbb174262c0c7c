from django.urls import path

from notifications.recipients.views import holds, privacy, recipient

urlpatterns = [
    path("recipients/<uuid:key>/", recipient.recipient, name="recipient"),
    path("recipients/<uuid:key>/missed/", recipient.SendMissedView.as_view(), name="send-missed"),
    path("recipients/copy/<uuid:pk>/", recipient.SendCopyView.as_view(), name="send-copy"),
    path("notices/send-suppressed/", recipient.SendSuppressedView.as_view(), name="send-suppressed"),
    path("privacy/", privacy.PrivacyView.as_view(), name="privacy"),
    path("privacy/held/<str:keys>/", privacy.data_subject, name="data-subject"),
    path("privacy/held/<str:keys>/export/", privacy.ExportView.as_view(), name="export-data-subject"),
    path("privacy/held/<str:keys>/erase/", privacy.EraseView.as_view(), name="erase-data-subject"),
    path("holds/", holds.HoldListView.as_view(), name="holds"),
    path("holds/new/", holds.PlaceHoldView.as_view(), name="place-hold"),
    path("holds/<uuid:pk>/release/", holds.ReleaseHoldView.as_view(), name="release-hold"),
]
