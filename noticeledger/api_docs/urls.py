from django.urls import path

from noticeledger.api_docs import views

urlpatterns = [
    path("api-docs/", views.guide, name="api-docs"),
    path("api-docs/reference/", views.reference, name="api-reference"),
    path("api-docs/<slug:name>/", views.guide, name="api-guide"),
]
