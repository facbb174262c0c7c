from django.urls import path

from notifications.content.models import Meaning
from templates_admin.views import (
    attachments,
    drafts,
    editor,
    library,
    own_addresses,
    release,
    rendering,
    review,
    signatures,
    trying,
    withdrawal,
)
from templates_admin.views import onboarding as starting

_TEMPLATE = "templates/<slug:key>/"
_REVISION = f"{_TEMPLATE}<int:number>/"

urlpatterns = [
    path("templates/", library.templates, name="templates"),
    path("new-template/", library.new_template, name="new-template"),
    path("new-template/starter/", starting.use_starter, name="starter-template"),
    path("getting-started/", starting.guide, name="getting-started"),
    path("approvals/", review.inbox, name="approvals"),
    path("my-addresses/", own_addresses.own_addresses, name="own-addresses"),
    path(_TEMPLATE, library.template, name="template"),
    path(f"{_TEMPLATE}edit/", editor.edit, name="edit-template"),
    path(f"{_TEMPLATE}edit/<slug:section>/", editor.edit, name="edit-section"),
    path(f"{_TEMPLATE}edit/<slug:section>/preview/", editor.live_preview, name="live-preview"),
    path(f"{_TEMPLATE}files/<slug:sha256>/<str:name>", attachments.download, name="template-file"),
    path(f"{_TEMPLATE}rename/", library.rename, name="rename-template"),
    path(f"{_TEMPLATE}submit/", drafts.submit, name="submit-draft"),
    path(f"{_TEMPLATE}discard/", drafts.discard, name="discard-draft"),
    path(f"{_TEMPLATE}retire/", release.retire, name="retire-template"),
    path(f"{_TEMPLATE}unschedule/", release.unschedule, name="unschedule-release"),
    path(f"{_TEMPLATE}repair/", release.repair, name="repair-template"),
    path(_REVISION, review.revision, name="revision"),
    path(f"{_REVISION}comment/", review.comment, name="comment-revision"),
    path(f"{_REVISION}confirm/", signatures.confirm_push, name="confirm-push"),
    path(f"{_REVISION}test/", trying.send_test, name="test-revision"),
    path(f"{_REVISION}approve/", signatures.sign, {"meaning": Meaning.APPROVED}, name="approve-revision"),
    path(f"{_REVISION}approve/finish/", signatures.finish_approval, name="finish-approval"),
    path(
        f"{_REVISION}request-changes/",
        signatures.sign,
        {"meaning": Meaning.CHANGES_REQUESTED},
        name="request-changes",
    ),
    path(f"{_REVISION}reject/", signatures.sign, {"meaning": Meaning.REJECTED}, name="reject-revision"),
    path(f"{_REVISION}release/", release.release, name="release-revision"),
    path(f"{_REVISION}rendering/", rendering.accept, name="accept-rendering"),
    path(f"{_REVISION}withdraw/", withdrawal.withdraw, name="withdraw-revision"),
    path(f"{_REVISION}withdrawal/", withdrawal.withdrawal, name="withdrawal"),
    path(f"{_REVISION}withdrawal/reissue/", withdrawal.reissue, name="reissue"),
    path(f"{_REVISION}withdrawal/export/", withdrawal.export, name="export-recipients"),
]
