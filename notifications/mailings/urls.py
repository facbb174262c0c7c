from django.urls import path

from notifications.mailings.views import mailings, reports, uploads

urlpatterns = [
    path("mailings/", mailings.listing, name="mailings"),
    path("mailings/new/", uploads.new, name="new-mailing"),
    path("mailings/<uuid:pk>/", mailings.detail, name="mailing"),
    *(
        path(f"mailings/<uuid:pk>/{verb}/", mailings.steer, {"verb": verb}, name=f"{verb}-mailing")
        for verb in ("pause", "resume", "cancel")
    ),
    path("mailings/<uuid:pk>/pace/", mailings.pace, name="pace-mailing"),
    path("mailings/<uuid:pk>/add/", uploads.add, name="add-mailing-file"),
    path("mailings/<uuid:pk>/not-reached/", mailings.unreached, name="mailing-unreached"),
    path("mailings/<uuid:pk>/follow-up/", mailings.follow_up, name="follow-up-mailing"),
    path("mailings/follow-ups/<uuid:pk>/", mailings.rows_left, name="mailing-left"),
    path("mailings/files/<uuid:pk>/", uploads.file, name="mailing-file"),
    path("mailings/files/<uuid:pk>/match/", uploads.match, name="match-mailing-file"),
    path("mailings/files/<uuid:pk>/problems/", uploads.problems, name="mailing-file-problems"),
    path("mailings/files/<uuid:pk>/take-on/", uploads.take_on, name="take-on-mailing-file"),
    path("mailings/files/<uuid:pk>/discard/", uploads.discard, name="discard-mailing-file"),
    path("mailings/files/<uuid:pk>/confirm/", uploads.confirm, name="confirm-mailing-file"),
]


urlpatterns += [
    path("mailings/<uuid:pk>/report/", reports.page, name="mailing-report"),
    path("mailings/<uuid:pk>/report/pack/", reports.pack, name="mailing-pack"),
]
