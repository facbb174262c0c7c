from django.urls import path

from notifications.console.navigation import Item, Section
from notifications.events.pages import changing, looking

urlpatterns = [
    path("webhooks/", looking.webhooks, name="webhooks"),
    path("webhooks/new/", changing.add, name="add-webhook"),
    path("webhooks/<uuid:pk>/", looking.webhook, name="webhook"),
    path("webhooks/<uuid:pk>/edit/", changing.edit, name="edit-webhook"),
    path("webhooks/<uuid:pk>/disable/", changing.disable, name="disable-webhook"),
    path("webhooks/<uuid:pk>/enable/", changing.enable, name="enable-webhook"),
    path("webhooks/<uuid:pk>/remove/", changing.remove, name="remove-webhook"),
    path("webhooks/<uuid:pk>/rotate/", changing.rotate_secret, name="rotate-webhook-secret"),
    path("webhooks/<uuid:pk>/test/", changing.send_test, name="test-webhook"),
    path("webhooks/<uuid:pk>/replay/", changing.replay_range, name="replay-webhook"),
    path("webhooks/<uuid:pk>/replay/stop/", changing.stop_replay, name="stop-webhook-replay"),
    path("webhooks/deliveries/<uuid:pk>/", looking.delivery, name="webhook-delivery"),
    path("webhooks/deliveries/<uuid:pk>/replay/", changing.replay, name="replay-webhook-delivery"),
]
navigation = [Item(Section.SET_UP, "Webhooks", "webhooks")]
