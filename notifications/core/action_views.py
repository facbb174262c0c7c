"""The base view of every form and button in the console."""

from functools import cached_property
from http import HTTPStatus
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import NoReverseMatch, reverse
from django.views.generic import FormView
from django_htmx.http import HttpResponseClientRedirect

from notifications.core import submissions
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.models import Submission
from notifications.core.permissions import PermissionMixin, has, htmx_of, sign_in_url
from notifications.core.submissions import Token

CHANGED = "Nothing was done, because this changed after you opened the page. Check it, then try again."
EXPIRED = "Nothing was done, because the page was opened too long ago. Check it, then try again."
SIGNED_OUT = "Nothing was done, because your sign-in had ended. Check the page, then try again."
OTHER_INPUT = (
    "This form was sent before with other entries, and that was done. To do this too, send it again."
)
ALREADY_DONE = "This was already done, and was not done again."
INTERRUPTED = "This was sent before and was interrupted. Check whether it was done before you try again."


class ActionView(PermissionMixin, FormView[Any]):
    """Shows a form and, when it is posted, calls `act`.

    - Each copy of the form acts once. Posting it again gives the same response.
    - It is refused if `get_state` has changed since the page was shown.
    - A refusal keeps what was typed, and so does an expired sign-in.

    The template puts `{% form_token %}` in the form. The view opens no transaction: services open their own.
    """

    http_method_names = ["get", "head", "post"]
    form_class: type[Any] = forms.Form
    template_name = "console/confirm.html"
    # `self.object` is the row whose primary key is the URL's `pk`.
    model: type[Model] | None = None
    # The URL name of the page to return to.
    back = "home"
    # These four may name attributes, as in "Revoke {object.name}?".
    heading = consequence = verb = success_message = ""
    kind = "primary"
    # For what changes nothing but the audit trail, such as a download. Nothing is locked or stored.
    repeatable = False

    _token: Token | None = None
    _has_acted = False

    # What a subclass provides.

    def act(self, form: Any) -> HttpResponseBase | None:
        """Call the service, which may raise `Refused`. None means the success message and the success URL."""
        raise NotImplementedError

    def get_state(self) -> object:
        """What the user's decision rests on. Give a dict by field name for a form that edits saved values."""
        return None

    def get_obstacle(self) -> str:
        """Why this cannot be done now, if it cannot."""
        return ""

    def get_object(self) -> Any:
        return get_object_or_404(self.model, pk=self.kwargs["pk"]) if self.model else None

    def get_back_url(self) -> str:
        try:
            return reverse(self.back, kwargs=self.kwargs)
        except NoReverseMatch:
            return reverse(self.back)

    def get_success_url(self) -> str:
        return str(self.success_url or self.get_back_url())

    def get_lock_name(self) -> str:
        """Posts with the same name take turns. By default those are the ones about the URL's first argument."""
        if self.kwargs:
            return str(next(iter(self.kwargs.values())))
        return self._token.nonce if self._token and not self._token.seen else self.request.path

    # What a subclass uses.

    @cached_property
    def object(self) -> Any:
        return self.get_object()

    @cached_property
    def obstacle(self) -> str:
        return self.get_obstacle()

    @property
    def person(self) -> Any:
        return self.request.user

    @property
    def actor(self) -> Actor:
        actor: Actor = self.person.actor
        return actor

    def show_form(self, form: Any, **context: Any) -> HttpResponse:
        """The page with this form. Returned from `act`, as for a preview, it does not use the form up."""
        self._has_acted = False
        for field in form.fields.values():
            # After Back, a browser would put old entries into a fresh page, which would then pass as up to date.
            field.widget.attrs.setdefault("autocomplete", "off")
        context = {"seen_state": self._seen} | self.get_context_data(form=form) | context
        return render(self.request, self.get_template_names(), context)

    def refuse(self, form: Any, message: str, field: str = "") -> HttpResponse:
        form.add_error(field if field in form.fields else None, message)
        return self.form_invalid(form)

    # Django's hooks.

    def get_form_kwargs(self) -> dict[str, Any]:
        kwargs = super().get_form_kwargs()
        return (
            kwargs | {"data": self.request.POST, "files": self.request.FILES} if self.request.POST else kwargs
        )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        words = {name: self._format(getattr(self, name)) for name in ("heading", "consequence", "verb")}
        page = {
            "object": self.object,
            "obstacle": self.obstacle,
            "kind": self.kind,
            "back": self.get_back_url(),
        }
        return super().get_context_data(**words | page | kwargs)

    def form_invalid(self, form: Any) -> HttpResponse:
        # An obstacle takes the form's place, so the page shows the typed text apart.
        return self.show_form(form, unsent=_typed_text(form) if self.obstacle else [])

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if (
            request.method == "POST"
            and not request.user.is_authenticated
            and not has(request, self.permission)
        ):
            if self.repeatable and htmx_of(request):
                # A live preview must not take the page away from someone who is typing.
                return HttpResponse(status=HTTPStatus.UNAUTHORIZED)
            if token := Token.read(request.POST):
                submissions.keep_input(request, token)
            return _for_htmx(request, redirect(sign_in_url(request)))
        return super().dispatch(request, *args, **kwargs)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        kept = None if htmx_of(request) else submissions.take_input(request)
        if kept is None:
            return self.show_form(self.get_form())
        request.POST = kept  # type: ignore[assignment]
        # The form keeps its token, and with it what was seen and whether it has acted.
        request.kept_token = Token.read(kept)  # type: ignore[attr-defined]
        return self.refuse(self.get_form(), SIGNED_OUT)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self._token = Token.read(request.POST)
        if self._token and self._token.person_id not in (None, request.user.pk):
            return render(request, "403_csrf.html", status=HTTPStatus.FORBIDDEN)
        if self.repeatable:
            form = self.get_form()
            return _for_htmx(request, self._check(form) or self._act(form))
        with submissions.locked(self.get_lock_name()):
            return _for_htmx(request, self._act_once())

    # The steps of a post.

    def _act_once(self) -> HttpResponseBase:
        if self._token is None:
            form = self.get_form()
            if submissions.TOKEN_FIELD in self.request.POST:
                return self.refuse(form, EXPIRED)
            # A script has posted without opening the page, so there is no copy of the form to recognise.
            return self._check(form) or self._act(form)
        pk, digest = self._token.submission_id(self.request), submissions.hash_input(self.request)
        earlier = Submission.objects.filter(id=pk).first()
        if earlier and earlier.digest == digest:
            return self.repeat(earlier)
        form = self.get_form()
        if changed := self._changed_since(self._token):
            return self.form_stale(form, changed)
        if earlier or self._token.has_expired():
            return self.refuse(form, OTHER_INPUT if earlier else EXPIRED)
        if refusal := self._check(form):
            return refusal
        submissions.begin(pk, digest)
        waiting = len(messages.get_messages(self.request))
        response = self._act(form)
        if self._has_acted:
            submissions.finish(pk, _outcome(self.request, response, waiting))
        else:
            submissions.cancel(pk)
        return response

    def _changed_since(self, token: Token) -> set[str]:
        is_about_this = token.path == self.request.path if token.path else bool(token.seen)
        return {name for name, _ in token.seen.items() ^ self._seen.items()} if is_about_this else set()

    def _check(self, form: Any) -> HttpResponse | None:
        # A row that is gone is a 404, also for an action that does not read it.
        _ = self.object
        if self.obstacle:
            return self.refuse(form, self.obstacle)
        return None if form.is_valid() else self.form_invalid(form)

    def _act(self, form: Any) -> HttpResponseBase:
        self._has_acted = True
        try:
            response = self.act(form)
        except Refused as refusal:
            return self.refuse(form, refusal.message, refusal.field)
        if response is None and self.success_message:
            messages.success(self.request, self._format(self.success_message))
        return response or redirect(self.get_success_url())

    def form_stale(self, form: Any, changed: set[str]) -> HttpResponse:
        """Typed text stays. A tick or a choice takes its saved value, so that a second click cannot undo it."""
        fields = [form[name] for name in form.fields if name in changed and not form[name].is_hidden]
        form.data = QueryDict(mutable=True)
        form.data.update(self.request.POST)
        notes = {}
        for field in fields:
            if _is_typed(field):
                notes[field.name] = (
                    f"This has been changed to “{'' if field.initial is None else field.initial}”."
                )
            else:
                saved = field.initial if isinstance(field.initial, list | tuple) else [field.initial]
                form.data.setlist(field.html_name, [str(value) for value in saved if value is not None])
                notes[field.name] = f"“{field.label}” has been changed. It now shows what is saved."
        for name, note in notes.items():
            form.add_error(name, note)
        return self.refuse(form, self.obstacle or CHANGED)

    def repeat(self, earlier: Submission) -> HttpResponse:
        """Answer a form that has been posted before with the same entries."""
        outcome = submissions.read_content(earlier)
        if outcome is None:
            messages.warning(self.request, ALREADY_DONE if earlier.is_finished else INTERRUPTED)
            return redirect(self.get_back_url())
        waiting = _peek_messages(self.request) if outcome["messages"] else []
        for message in outcome["messages"]:
            if message not in waiting:
                messages.add_message(self.request, *message)
        if location := outcome["headers"].get("Location"):
            return HttpResponseRedirect(location)
        return HttpResponse(outcome["body"], status=outcome["status"], headers=outcome["headers"])

    @cached_property
    def _seen(self) -> dict[str, str]:
        return submissions.hash_state(self.get_state())

    def _format(self, text: str) -> str:
        return text.format(object=self.object, view=self)


class ButtonView(ActionView):
    """An action with no page of its own: its button is on the page that `back` names, and so are its errors."""

    def show_form(self, form: Any, **context: Any) -> HttpResponse:
        self._has_acted = False
        return redirect(self.get_back_url())

    def refuse(self, form: Any, message: str, field: str = "") -> HttpResponse:
        messages.error(self.request, message)
        return self.show_form(form)

    def form_invalid(self, form: Any) -> HttpResponse:
        return self.refuse(form, " ".join(error for errors in form.errors.values() for error in errors))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    """Signing in changes the CSRF secret, so a form opened before it fails the check. It is shown again, filled in."""
    token, user = Token.read(request.POST), request.user
    if token and token.person_id is None and user.is_authenticated:
        # The second click on a button that has just signed this person in.
        return redirect("home")
    if token and token.person_id and user.pk in (None, token.person_id):
        view_class: Any = getattr(
            request.resolver_match and request.resolver_match.func, "view_class", object
        )
        if issubclass(view_class, ActionView) and not (view_class.repeatable and htmx_of(request)):
            submissions.keep_input(request, token)
            return _for_htmx(request, redirect(request.get_full_path()), in_place=False)
    return render(request, "403_csrf.html", status=HTTPStatus.FORBIDDEN)


def _for_htmx(request: HttpRequest, response: HttpResponseBase, *, in_place: bool = True) -> HttpResponseBase:
    """A boosted form follows a redirect and swaps the result in. Any other htmx request loads the page."""
    htmx = htmx_of(request)
    if not htmx or response.status_code != HttpResponseRedirect.status_code:
        return response
    if in_place and htmx.boosted and request.user.is_authenticated:
        return response
    return HttpResponseClientRedirect(response["Location"])


def _is_typed(field: forms.BoundField) -> bool:
    return isinstance(
        field.field.widget, forms.TextInput | forms.Textarea | forms.NumberInput | forms.URLInput
    )


def _typed_text(form: forms.BaseForm) -> list[tuple[str, str]]:
    return [(str(field.label), field.data) for field in form if _is_typed(field) and field.data]


def _peek_messages(request: HttpRequest) -> list[list[Any]]:
    """Reading the messages uses them up, so they are added again."""
    waiting = [[message.level, str(message)] for message in messages.get_messages(request)]
    for message in waiting:
        messages.add_message(request, *message)  # type: ignore[arg-type]
    return waiting


def _outcome(request: HttpRequest, response: Any, earlier_messages: int) -> dict[str, Any]:
    is_redirect = response.status_code == HttpResponseRedirect.status_code
    return {
        "status": response.status_code,
        "headers": dict(response.headers),
        "body": response.text,
        "messages": _peek_messages(request)[earlier_messages:] if is_redirect else [],
    }
