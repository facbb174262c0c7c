from django.urls import path

from notifications.core import views
from notifications.core.notes.views import RevealNoteView
from notifications.core.search import SearchView

urlpatterns = [
    path("", views.home, name="home"),
    path("statuses/", views.statuses, name="statuses"),
    path("search/", SearchView.as_view(), name="search"),
    path("notes/<uuid:pk>/reveal/", RevealNoteView.as_view(), name="reveal-note"),
]
