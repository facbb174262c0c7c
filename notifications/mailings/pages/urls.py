from django.urls import path

from notifications.console.navigation import Item, Section
from notifications.mailings.pages import files, views

urlpatterns = [
    path("mailings/", views.listing, name="mailings"),
    path("mailings/new/", files.new, name="new-mailing"),
    path("mailings/<uuid:pk>/", views.detail, name="mailing"),
    *(
        path(f"mailings/<uuid:pk>/{verb}/", views.steer, {"verb": verb}, name=f"{verb}-mailing")
        for verb in ("pause", "resume", "cancel")
    ),
    path("mailings/<uuid:pk>/pace/", views.pace, name="pace-mailing"),
    path("mailings/<uuid:pk>/add/", files.add, name="add-mailing-file"),
    path("mailings/<uuid:pk>/not-reached/", views.unreached, name="mailing-unreached"),
    path("mailings/<uuid:pk>/follow-up/", views.follow_up, name="follow-up-mailing"),
    path("mailings/follow-ups/<uuid:pk>/", views.rows_left, name="mailing-left"),
    path("mailings/files/<uuid:pk>/", files.file, name="mailing-file"),
    path("mailings/files/<uuid:pk>/match/", files.match, name="match-mailing-file"),
    path("mailings/files/<uuid:pk>/problems/", files.problems, name="mailing-file-problems"),
    path("mailings/files/<uuid:pk>/take-on/", files.take_on, name="take-on-mailing-file"),
    path("mailings/files/<uuid:pk>/discard/", files.discard, name="discard-mailing-file"),
    path("mailings/files/<uuid:pk>/confirm/", files.confirm, name="confirm-mailing-file"),
]
navigation = [Item(Section.WRITE, "Mailings", "mailings")]
