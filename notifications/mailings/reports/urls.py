from django.urls import path

from notifications.mailings.reports import views

urlpatterns = [
    path("mailings/<uuid:pk>/report/", views.page, name="mailing-report"),
    path("mailings/<uuid:pk>/report/pack/", views.pack, name="mailing-pack"),
]
