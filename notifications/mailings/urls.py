from django.urls import path

from notifications.mailings.views import comparison, mailings, reports, uploads

urlpatterns = [
    path("mailings/", mailings.MailingListView.as_view(), name="mailings"),
    path("mailings/new/", uploads.NewMailingView.as_view(), name="new-mailing"),
    path("mailings/<uuid:pk>/", mailings.detail, name="mailing"),
    path("mailings/<uuid:pk>/pause/", mailings.PauseView.as_view(), name="pause-mailing"),
    path("mailings/<uuid:pk>/resume/", mailings.ResumeView.as_view(), name="resume-mailing"),
    path("mailings/<uuid:pk>/cancel/", mailings.CancelView.as_view(), name="cancel-mailing"),
    path("mailings/<uuid:pk>/pace/", mailings.PaceView.as_view(), name="pace-mailing"),
    path("mailings/<uuid:pk>/add/", uploads.AddFileView.as_view(), name="add-mailing-file"),
    path("mailings/<uuid:pk>/report/", reports.page, name="mailing-report"),
    path("mailings/<uuid:pk>/report/pack/", reports.PackView.as_view(), name="mailing-pack"),
    path("mailings/<uuid:pk>/people/", reports.people, name="mailing-people"),
    path("mailings/rows/<uuid:pk>/settle/", reports.SettleView.as_view(), name="settle-mailing-row"),
    path("mailings/<uuid:pk>/not-reached/", reports.UnreachedView.as_view(), name="mailing-unreached"),
    path("mailings/<uuid:pk>/follow-up/", reports.FollowUpView.as_view(), name="follow-up-mailing"),
    path("mailings/follow-ups/<uuid:pk>/", reports.rows_left, name="mailing-left"),
    path("mailings/files/<uuid:pk>/", uploads.detail, name="mailing-file"),
    path("mailings/files/<uuid:pk>/match/", uploads.MatchView.as_view(), name="match-mailing-file"),
    path(
        "mailings/files/<uuid:pk>/choices/", comparison.ChoicesView.as_view(), name="choose-for-mailing-file"
    ),
    path("mailings/files/<uuid:pk>/compared/", comparison.rows, name="mailing-file-compared"),
    path("mailings/files/<uuid:pk>/problems/", uploads.problems, name="mailing-file-problems"),
    path("mailings/files/<uuid:pk>/take-on/", uploads.SetPreparerView.as_view(), name="take-on-mailing-file"),
    path("mailings/files/<uuid:pk>/discard/", uploads.DiscardView.as_view(), name="discard-mailing-file"),
    path("mailings/files/<uuid:pk>/confirm/", uploads.ConfirmView.as_view(), name="confirm-mailing-file"),
]
