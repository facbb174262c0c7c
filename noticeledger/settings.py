"""The only settings module. Instances differ by environment variables and their data folder."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from noticeledger import environment
from noticeledger.database.config import database_settings
from notifications.core import logs
from notifications.core.encryption.keys import Keys, derive, load_keys
from notifications.core.errors import SetupError
from notifications.webhooks import guard

django_stubs_ext.monkeypatch()

DATA_FOLDER = environment.data_folder()
PROVIDERS_FILE = environment.providers_file(DATA_FOLDER)
SANDBOX_URL = os.environ.get("NOTICELEDGER_SANDBOX_URL", "")
# Commands that use no database may run without keys, and get ones that die with them.
KEYS = load_keys(DATA_FOLDER) or Keys(*(secrets.token_bytes(32) for _ in range(3)))
SECRET_KEY = derive(KEYS.hash, "django").hex()
# Where seals are copied as they are made.
SEALS_FILE = os.environ.get("NOTICELEDGER_SEALS_FILE", str(DATA_FOLDER / "seals.jsonl"))
SEALS_URL = os.environ.get("NOTICELEDGER_SEALS_URL", "")
SEALS_SECRETS = os.environ.get("NOTICELEDGER_SEALS_SECRET", "").split()
VERIFY_DAYS = environment.whole_number("NOTICELEDGER_VERIFY_DAYS", default=7, least=0, most=365)
# The private networks that webhooks may be posted to.
WEBHOOK_NETWORKS = guard.parse_networks(os.environ.get("NOTICELEDGER_WEBHOOK_NETWORKS", ""))
LAST_SEND_FILE = str(DATA_FOLDER / "last-send")
SENT_FOLDER = str(DATA_FOLDER / "sent")
# A copy of each template's proof, by which an older one that is put back in the database shows.
PROOFS_FOLDER = DATA_FOLDER / "proofs"
# Where the web server last listened, for the links that commands print.
LOCAL_URL_FILE = DATA_FOLDER / "local-url"


# Search results and banners are listed in this order.
INSTALLED_APPS = [
    "noticeledger",
    "reconcile.recovery",
    "reconcile",
    "reconcile.inbox",
    "reconcile.alerts",
    "reconcile.dashboard",
    "notifications.evidence",
    "notifications.recipients",
    "notifications.ledger",
    "notifications.ledger.stats",
    "notifications.webhooks",
    "notifications.suppression",
    "templates_admin",
    "notifications.mailings",
    "notifications.content",
    "notifications.content.shared",
    "notifications.content.house_rules",
    "notifications.content.register",
    "notifications.jobs",
    "notifications.accounts",
    "notifications.core",
    "notifications.core.audit",
    "notifications.core.encryption",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_filters",
    "django_htmx",
    "django_q",
    "ninja",
    "pgtrigger",
]

DATABASES = {"default": database_settings(DATA_FOLDER)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = logs.configure(environment.log_level("NOTICELEDGER_LOG_LEVEL"))

Q_CLUSTER: dict[str, Any] = {
    "name": "noticeledger",
    "orm": "default",
    # Sending and reconciliation always take one each. Mailings, webhooks and long jobs take one while they have work,
    # and give it up after each slice, so the short tasks get their turn. Each costs about 30 MB.
    "workers": 5,
    # Returns the memory that a large job took.
    "recycle": 50,
    "timeout": 720,
    "retry": 1500,
    "queue_limit": 1,
    "poll": 0.5,
    "catch_up": False,
    "ack_failures": True,
    "save_limit": -1,
    "log_level": "WARNING",
    # Its status reports would otherwise be written to the database twice a second.
    "cache": "local",
}
CACHES = {
    "default": {"BACKEND": "noticeledger.database.cache.JsonCache", "LOCATION": "cache"},
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

# The web.
PUBLIC_URL = os.environ.get("NOTICELEDGER_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise SetupError("NOTICELEDGER_URL must be an address with no path, as in https://notices.example.com.")
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *filter(None, [_public.hostname, os.environ.get("NOTICELEDGER_HOST")]),
]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "notifications.core.action_views.csrf_failure"
# The server speaks plain HTTP, so an https address means that there is a proxy in front.
_https = _public.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_SSL_HOST = _public.netloc or None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
# HSTS covers this host alone. Subdomains and preloading would bind sites that are not ours, and are slow to undo.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = environment.whole_number(
    "NOTICELEDGER_PROXIES", default=int(_https), least=0, most=9
)
SESSION_SERIALIZER = "notifications.accounts.sessions.EncryptedJson"
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
SESSION_COOKIE_AGE = 12 * 3600
# The editor posts a value for each field of each sample.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "noticeledger.web.temp_files.EncryptedUploadHandler",
]
# Programs call these, so they need nothing that pages do.
MACHINE_PATHS = ("/api/", "/hooks/")
# The names of the URLs that answer with a file. They are served apart from other requests, and only so many at once.
DOWNLOADS = {
    "download-suppression-report",
    "export-audit",
    "export-data-subject",
    "export-recipients",
    "export-shown",
    "export-suppressions",
    "export-translations",
    "get_evidence",
    "get_mailing_report",
    "mailing-file-problems",
    "mailing-left",
    "mailing-pack",
    "mailing-unreached",
    "notice-attachment",
    "notice-evidence",
    "notices-evidence",
    "template-file",
}

ROOT_URLCONF = "noticeledger.urls"
MIDDLEWARE = [
    "noticeledger.processes.health.probes",
    "notifications.core.middleware.behind_https_proxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "notifications.core.middleware.protective_headers",
    "notifications.core.middleware.shortcut_for_programs",
    "notifications.accounts.middleware.answer_double_clicks",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "notifications.accounts.middleware.with_instance",
    "notifications.accounts.sessions.with_timeouts",
    "notifications.accounts.authentication.second_factors.EnrolmentGate",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["notifications.core.templatetags.console"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "notifications.accounts.context.instance_context",
                "notifications.accounts.context.sign_in_context",
            ],
        },
    }
]
FORM_RENDERER = "notifications.core.forms.Renderer"

STATIC_URL = "/static/"
# A wheel carries the folder inside this app, where Django finds it unaided.
_here = Path(__file__).parent
STATICFILES_DIRS = [] if (_here / "static").exists() else [_here.parent / "static"]
WHITENOISE_USE_FINDERS = True

# People.
AUTH_USER_MODEL = "accounts.Person"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "notifications.accounts.authentication.adapter.Adapter"
ACCOUNT_FORMS = {"change_password": "notifications.accounts.authentication.forms.PasswordForm"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_TIMEOUT = 300
ACCOUNT_RATE_LIMITS = {"login": "60/m/ip", "login_failed": "10/m/ip,5/5m/key"}
IDLE_MINUTES = environment.whole_number("NOTICELEDGER_IDLE_MINUTES", default=30, least=2, most=720)
# None leaves it to the instance: required, unless it is a test instance.
SECOND_FACTOR_REQUIRED = environment.either("NOTICELEDGER_SECOND_FACTOR", true="required", false="optional")
MFA_ADAPTER = "notifications.accounts.authentication.second_factors.Adapter"
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_PASSKEY_LOGIN_ENABLED = MFA_RECOVERY_CODES_SHOW_ONCE = MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_RECOVERY_CODE_DIGITS = 12
MFA_TOTP_ISSUER = "Notice Ledger"
MFA_TOTP_TOLERANCE = 1
MFA_FORMS = {
    "add_webauthn": "notifications.accounts.authentication.forms.AddPasskeyForm",
    "authenticate_webauthn": "notifications.accounts.authentication.forms.PasskeySecondStepForm",
    "login_webauthn": "notifications.accounts.authentication.forms.PasskeySignInForm",
    "reauthenticate_webauthn": "notifications.accounts.authentication.forms.PasskeyConfirmForm",
}
OIDC = environment.starting_with(environment.SINGLE_SIGN_ON)
SOCIALACCOUNT_ADAPTER = "notifications.accounts.authentication.sso.Adapter"
_admins_invite = environment.either("NOTICELEDGER_INVITATIONS", true="console", false="command")
ADMINS_MAY_INVITE = not OIDC if _admins_invite is None else _admins_invite
