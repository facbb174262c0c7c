from django.urls import path

from notifications.webhooks import views

urlpatterns = [
    path("webhooks/", views.endpoints, name="webhooks"),
    path("webhooks/new/", views.AddEndpointView.as_view(), name="add-webhook"),
    path("webhooks/<uuid:pk>/", views.EndpointView.as_view(), name="webhook"),
    path("webhooks/<uuid:pk>/edit/", views.EditEndpointView.as_view(), name="edit-webhook"),
    path("webhooks/<uuid:pk>/disable/", views.DisableEndpointView.as_view(), name="disable-webhook"),
    path("webhooks/<uuid:pk>/enable/", views.EnableEndpointView.as_view(), name="enable-webhook"),
    path("webhooks/<uuid:pk>/remove/", views.RemoveEndpointView.as_view(), name="remove-webhook"),
    path("webhooks/<uuid:pk>/rotate/", views.RotateSecretView.as_view(), name="rotate-webhook-secret"),
    path("webhooks/<uuid:pk>/test/", views.SendTestView.as_view(), name="test-webhook"),
    path("webhooks/<uuid:pk>/replay/", views.ReplayPeriodView.as_view(), name="replay-webhook"),
    path("webhooks/<uuid:pk>/replay/stop/", views.StopReplayView.as_view(), name="stop-webhook-replay"),
    path("webhooks/deliveries/<uuid:pk>/", views.delivery, name="webhook-delivery"),
    path(
        "webhooks/deliveries/<uuid:pk>/replay/",
        views.ReplayDeliveryView.as_view(),
        name="replay-webhook-delivery",
    ),
]
