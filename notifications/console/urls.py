from django.urls import path

from notifications.console import views
from notifications.console.search import search

urlpatterns = [
    path("", views.home, name="home"),
    path("statuses/", views.statuses, name="statuses"),
    path("search/", search, name="search"),
]
