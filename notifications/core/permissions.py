"""Every page declares who may open it, and links are shown only to those who may follow them."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import resolve, reverse
from django.views import generic
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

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


def htmx_of(request: HttpRequest) -> HtmxDetails:
    """`request.htmx`, with its type."""
    details: HtmxDetails = request.htmx  # type: ignore[attr-defined]
    return details


def sign_in_url(request: HttpRequest) -> str:
    return reverse("account_login", query={"next": request.get_full_path()})


def deny(request: HttpRequest) -> HttpResponseBase:
    if request.user.is_authenticated:
        raise PermissionDenied
    if htmx_of(request).boosted:
        return HttpResponseClientRedirect(sign_in_url(request))
    return HttpResponseClientRefresh() if htmx_of(request) else HttpResponseRedirect(sign_in_url(request))


def requires(permission: Permission, *, posts: bool = False) -> Callable[[View], View]:
    """Guards a function view, which only shows a page: forms belong on `ActionView`.

    It takes a POST only with `posts`, which is for django-allauth's views, or if programs call it without CSRF.
    """

    def decorate(view: View) -> View:
        takes_posts = posts or hasattr(view, "csrf_exempt")
        allowed = view if takes_posts else require_safe(view)

        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            return allowed(request, *args, **kwargs) if has(request, permission) else deny(request)

        guarded.__dict__.update(permission=permission, takes_posts=takes_posts)
        return guarded

    return decorate


class PermissionMixin(generic.View):
    """`requires`, for a class-based view."""

    permission: Permission

    @classmethod
    def as_view(cls, **initkwargs: Any) -> View:
        view = super().as_view(**initkwargs)
        takes_posts = hasattr(cls, "post") and "post" in cls.http_method_names
        view.__dict__.update(permission=cls.permission, takes_posts=takes_posts)
        return view

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return super().dispatch(request, *args, **kwargs) if has(request, self.permission) else deny(request)


def may_follow(request: HttpRequest, url: str) -> bool:
    return has(request, resolve(url.partition("?")[0]).func.permission)  # type: ignore[attr-defined]
