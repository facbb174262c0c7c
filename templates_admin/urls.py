from django.urls import path

from templates_admin.views import (
    drafts,
    editor,
    house_rules,
    imports,
    library,
    onboarding,
    own_addresses,
    register,
    release,
    rendering_changes,
    review,
    signatures,
    withdrawal,
)

_TEMPLATE = "templates/<slug:key>/"
_SECTION = f"{_TEMPLATE}edit/<slug:section>/"
_VERSION = f"{_TEMPLATE}history/<int:number>/"
_REVISION = f"{_TEMPLATE}<int:number>/"
_RULE = "house-rules/<int:pk>/"

urlpatterns = [
    path("templates/", library.TemplateListView.as_view(), name="templates"),
    path("new-template/", library.NewTemplateView.as_view(), name="new-template"),
    path("new-template/starter/", onboarding.StarterView.as_view(), name="starter-template"),
    path("new-template/import/", imports.ImportView.as_view(), name="import-template"),
    path("getting-started/", onboarding.guide, name="getting-started"),
    path("approvals/", review.inbox, name="approvals"),
    path("my-addresses/", own_addresses.OwnAddressesView.as_view(), name="own-addresses"),
    path("house-rules/", house_rules.rule_list, name="house-rules"),
    path("house-rules/new/<slug:kind>/", house_rules.NewRuleView.as_view(), name="new-house-rule"),
    path(_RULE, house_rules.rule_detail, name="house-rule"),
    path(f"{_RULE}change/", house_rules.ChangeRuleView.as_view(), name="change-house-rule"),
    path(f"{_RULE}end/", house_rules.EndRuleView.as_view(), name="end-house-rule"),
    path(f"{_RULE}approve/", house_rules.ApproveRuleView.as_view(), name="approve-house-rule"),
    path(f"{_RULE}decline/", house_rules.DeclineRuleView.as_view(), name="decline-house-rule"),
    path(f"{_TEMPLATE}tags/", register.TagsView.as_view(), name="template-tags"),
    path(_TEMPLATE, library.template_detail, name="template"),
    path(f"{_TEMPLATE}files/<slug:sha256>/<str:name>", library.download_attachment, name="template-file"),
    path(f"{_TEMPLATE}rename/", library.RenameView.as_view(), name="rename-template"),
    path(f"{_TEMPLATE}edit/", editor.FirstTabView.as_view(), name="edit-template"),
    path(_SECTION, editor.EditorView.as_view(), name="edit-section"),
    path(f"{_SECTION}preview/", editor.PreviewView.as_view(), name="live-preview"),
    path(f"{_TEMPLATE}submit/", drafts.SubmitView.as_view(), name="submit-draft"),
    path(f"{_TEMPLATE}discard/", drafts.DiscardView.as_view(), name="discard-draft"),
    path(f"{_TEMPLATE}history/", drafts.history, name="draft-history"),
    path(_VERSION, drafts.version_detail, name="draft-version"),
    path(f"{_VERSION}restore/", drafts.RestoreView.as_view(), name="restore-draft-version"),
    path(f"{_TEMPLATE}retire/", release.RetireView.as_view(), name="retire-template"),
    path(f"{_TEMPLATE}unschedule/", release.UnscheduleView.as_view(), name="unschedule-release"),
    path(f"{_TEMPLATE}repair/", release.RepairView.as_view(), name="repair-template"),
    path(_REVISION, review.revision_detail, name="revision"),
    path(f"{_REVISION}comment/", review.CommentView.as_view(), name="comment-revision"),
    path(f"{_REVISION}confirm/", signatures.ConfirmPushView.as_view(), name="confirm-push"),
    path(f"{_REVISION}test/", own_addresses.SendTestView.as_view(), name="test-revision"),
    path(f"{_REVISION}approve/", signatures.ApproveView.as_view(), name="approve-revision"),
    path(f"{_REVISION}approve/finish/", signatures.finish_approval, name="finish-approval"),
    path(
        f"{_REVISION}approve-and-release/",
        signatures.ApproveAndReleaseView.as_view(),
        name="approve-and-release",
    ),
    path(
        f"{_REVISION}approve-and-release/finish/",
        signatures.finish_approval_and_release,
        name="finish-approval-and-release",
    ),
    path(f"{_REVISION}request-changes/", signatures.RequestChangesView.as_view(), name="request-changes"),
    path(f"{_REVISION}reject/", signatures.RejectView.as_view(), name="reject-revision"),
    path(f"{_REVISION}release/", release.ReleaseView.as_view(), name="release-revision"),
    path(f"{_REVISION}rendering/", rendering_changes.AcceptView.as_view(), name="accept-rendering"),
    path(f"{_REVISION}withdraw/", withdrawal.WithdrawView.as_view(), name="withdraw-revision"),
    path(f"{_REVISION}withdrawal/", withdrawal.withdrawal_detail, name="withdrawal"),
    path(f"{_REVISION}withdrawal/reissue/", withdrawal.ReissueView.as_view(), name="reissue"),
    path(
        f"{_REVISION}withdrawal/export/", withdrawal.ExportRecipientsView.as_view(), name="export-recipients"
    ),
]
