"""Every page declares who may open it, and links are shown only to those who may follow them."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import resolve, reverse
from django_htmx.http import HttpResponseClientRefresh

View = Callable[..., HttpResponseBase]


class Permission(StrEnum):
    ANYONE = "anyone"
    SIGNED_IN = "signed_in"
    VIEW_NOTICES = "view_notices"
    REVEAL = "reveal"
    SEND_COPIES = "send_copies"
    VIEW_CASES = "view_cases"
    SETTLE_CASES = "settle_cases"
    PAUSE_SENDING = "pause_sending"
    VIEW_SUPPRESSIONS = "view_suppressions"
    CHANGE_SUPPRESSIONS = "change_suppressions"
    APPROVE_SUPPRESSION_RULES = "approve_suppression_rules"
    VIEW_TEMPLATES = "view_templates"
    WRITE_TEMPLATES = "write_templates"
    REVIEW_TEMPLATES = "review_templates"
    VIEW_WITHDRAWALS = "view_withdrawals"
    APPROVE_TEMPLATES = "approve_templates"
    RELEASE_TEMPLATES = "release_templates"
    VIEW_MAILINGS = "view_mailings"
    PREPARE_MAILINGS = "prepare_mailings"
    CONFIRM_MAILINGS = "confirm_mailings"
    STEER_MAILINGS = "steer_mailings"
    VIEW_AUDIT = "view_audit"
    ADMINISTER = "administer"


def has(request: HttpRequest, permission: str) -> bool:
    if permission == Permission.ANYONE:
        return True
    user = request.user
    return user.is_authenticated and (permission == Permission.SIGNED_IN or user.has_perm(permission))


def requires(permission: Permission) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if has(request, permission):
                return view(request, *args, **kwargs)
            if request.user.is_authenticated:
                raise PermissionDenied
            if "HX-Request" in request.headers:
                return HttpResponseClientRefresh()
            return HttpResponseRedirect(reverse("account_login", query={"next": request.get_full_path()}))

        guarded.permission = permission  # type: ignore[attr-defined]
        return guarded

    return decorate


def may_follow(request: HttpRequest, url: str) -> bool:
    return has(request, resolve(url.partition("?")[0]).func.permission)  # type: ignore[attr-defined]
