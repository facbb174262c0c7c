from django.urls import path, re_path

from templates_admin.shared import change_sets, editor, library

_NEW = r"^shared-wording/new/(?P<kind>clause|layout)/"
_SHARED = "shared-wording/<slug:key>/"
_CHANGE_SET = "approvals/change-sets/<int:pk>/"

urlpatterns = [
    path("shared-wording/", library.shared_list, name="shared-wording"),
    re_path(f"{_NEW}$", editor.EditView.as_view(), name="new-shared"),
    re_path(f"{_NEW}preview/$", editor.PreviewView.as_view(), name="preview-new-shared"),
    path(_SHARED, library.shared_detail, name="shared"),
    path(f"{_SHARED}<int:number>/", library.version_detail, name="shared-version"),
    path(f"{_SHARED}edit/", editor.EditView.as_view(), name="edit-shared"),
    path(f"{_SHARED}edit/preview/", editor.PreviewView.as_view(), name="preview-shared"),
    path(
        "templates/<slug:key>/<int:number>/resubmit/", editor.ResubmitView.as_view(), name="resubmit-revision"
    ),
    path(_CHANGE_SET, change_sets.change_set_detail, name="change-set"),
    path(f"{_CHANGE_SET}approve/", change_sets.ApproveView.as_view(), name="approve-change-set"),
    path(f"{_CHANGE_SET}approve/finish/", change_sets.finish_approval, name="finish-change-set"),
    path(
        f"{_CHANGE_SET}request-changes/", change_sets.RequestChangesView.as_view(), name="return-change-set"
    ),
    path(f"{_CHANGE_SET}reject/", change_sets.RejectView.as_view(), name="reject-change-set"),
    path(f"{_CHANGE_SET}cancel/", change_sets.CancelView.as_view(), name="cancel-change-set"),
    path(f"{_CHANGE_SET}confirm/", change_sets.ConfirmPushView.as_view(), name="confirm-change-set"),
    path(f"{_CHANGE_SET}update/", change_sets.UpdateView.as_view(), name="update-change-set"),
]
