from django.urls import path

from reconcile.alerts import views

urlpatterns = [
    path("alerts/", views.AlertListView.as_view(), name="alerts"),
    path("alerts/<uuid:pk>/", views.alert, name="alert"),
    path("alerts/destinations/webhook/", views.AddWebhookView.as_view(), name="add-alert-webhook"),
    path("alerts/destinations/mail/", views.AddMailView.as_view(), name="add-alert-mail"),
    path("alerts/destinations/<uuid:pk>/test/", views.SendTestView.as_view(), name="test-alert-destination"),
    path(
        "alerts/destinations/<uuid:pk>/rotate/", views.RotateSecretView.as_view(), name="rotate-alert-secret"
    ),
    path(
        "alerts/destinations/<uuid:pk>/remove/",
        views.RemoveDestinationView.as_view(),
        name="remove-alert-destination",
    ),
]
