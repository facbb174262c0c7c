from django.urls import path

from reconcile.alerts import views

urlpatterns = [
    path("alerts/", views.alerts, name="alerts"),
    path("alerts/<uuid:pk>/", views.alert, name="alert"),
    path("alerts/destinations/webhook/", views.add_webhook, name="add-alert-webhook"),
    path("alerts/destinations/mail/", views.add_mail, name="add-alert-mail"),
    path("alerts/destinations/<uuid:pk>/test/", views.send_test, name="test-alert-destination"),
    path("alerts/destinations/<uuid:pk>/rotate/", views.rotate_secret, name="rotate-alert-secret"),
    path("alerts/destinations/<uuid:pk>/remove/", views.remove, name="remove-alert-destination"),
]
