from django.urls import path

from reconcile.provider_status import views

urlpatterns = [
    path("providers/", views.provider_list, name="providers"),
    path("providers/check/", views.CheckProvidersView.as_view(), name="check-providers"),
]
