from django.urls import path

from notifications.webhooks.views import actions, lists

urlpatterns = [
    path("webhooks/", lists.webhooks, name="webhooks"),
    path("webhooks/new/", actions.add, name="add-webhook"),
    path("webhooks/<uuid:pk>/", lists.webhook, name="webhook"),
    path("webhooks/<uuid:pk>/edit/", actions.edit, name="edit-webhook"),
    path("webhooks/<uuid:pk>/disable/", actions.disable, name="disable-webhook"),
    path("webhooks/<uuid:pk>/enable/", actions.enable, name="enable-webhook"),
    path("webhooks/<uuid:pk>/remove/", actions.remove, name="remove-webhook"),
    path("webhooks/<uuid:pk>/rotate/", actions.rotate_secret, name="rotate-webhook-secret"),
    path("webhooks/<uuid:pk>/test/", actions.send_test, name="test-webhook"),
    path("webhooks/<uuid:pk>/replay/", actions.replay_range, name="replay-webhook"),
    path("webhooks/<uuid:pk>/replay/stop/", actions.stop_replay, name="stop-webhook-replay"),
    path("webhooks/deliveries/<uuid:pk>/", lists.delivery, name="webhook-delivery"),
    path("webhooks/deliveries/<uuid:pk>/replay/", actions.replay, name="replay-webhook-delivery"),
]
