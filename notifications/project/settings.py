"""The only settings module. Instances differ by environment variables and their data folder."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from notifications.foundation import logs
from notifications.foundation.errors import SetupError
from notifications.project.database import database_settings
from notifications.project.folders import data_folder
from notifications.vault.keys import Keys, derive, load_keys

django_stubs_ext.monkeypatch()

DATA_FOLDER = data_folder()
PROVIDERS_FILE = Path(os.environ.get("NOTICELEDGER_PROVIDERS") or DATA_FOLDER / "providers.toml")
SANDBOX_URL = os.environ.get("NOTICELEDGER_SANDBOX_URL", "")
# Commands that use no database may run without keys, and get ones that die with them.
KEYS = load_keys(DATA_FOLDER) or Keys(*(secrets.token_bytes(32) for _ in range(3)))
SECRET_KEY = derive(KEYS.hash, "django").hex()
# Where seals are copied as they are made.
SEALS_FILE = os.environ.get("NOTICELEDGER_SEALS_FILE", "")
SEALS_URL = os.environ.get("NOTICELEDGER_SEALS_URL", "")
SEALS_SECRETS = os.environ.get("NOTICELEDGER_SEALS_SECRET", "").split()

# What each app brings.
PAGES = [
    "notifications.console.urls",
    "reconcile.dashboard.urls",
    "reconcile.alerts.urls",
    "notifications.ledger.pages.urls",
    "reconcile.urls",
    "reconcile.sources.urls",
    "reconcile.traffic.urls",
    "templates_admin.urls",
    "notifications.suppression.urls",
    "notifications.suppression.pages.rules",
    "notifications.audit.urls",
    "notifications.evidence.pages.urls",
    "notifications.work.long.urls",
    "notifications.accounts.pages.urls",
]
API_ROUTERS = [
    "notifications.evidence.api.router",
    "notifications.ledger.api.router",
    "notifications.suppression.api.router",
    "templates_admin.api.router",
    "reconcile.dashboard.metrics.router",
]
JOBS = {"send": "notifications.ledger.sender.Sender", "reconcile": "reconcile.job.Reconciler"}
# Run once a minute, by whichever worker is free.
SCHEDULES = ["reconcile.alerts.watching.step"]
LONG_JOBS: dict[str, str] = {
    "erase_recipient": "notifications.evidence.privacy.erasure.as_job",
    "verify_record": "notifications.evidence.checking.run.as_job",
    "check_suppressions": "notifications.suppression.importing.background.check",
    "import_suppressions": "notifications.suppression.importing.background.apply",
    "add_shown": "notifications.ledger.traffic.observing.add_shown",
    "lift_suppressions": "notifications.suppression.manual.lift_matching",
    "settle_cases": "reconcile.review.bulk.run",
}
# Rows whose lockers may name a person and belong to no notice. Erasure searches them.
LOOSE_LOCKERS = ["reconcile.inbox.loose.with_bodies"]
WARNINGS = ["notifications.evidence.pages.integrity.warnings", "notifications.ledger.pages.outlook.warnings"]

INSTALLED_APPS = [
    "notifications.project",
    "notifications.console",
    "notifications.vault",
    "notifications.audit",
    "notifications.accounts",
    "notifications.content",
    "notifications.suppression",
    "notifications.work",
    "notifications.ledger",
    "notifications.evidence",
    "notifications.ledger.tallies",
    "templates_admin",
    "reconcile",
    "reconcile.inbox",
    "reconcile.alerts",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "django_htmx",
    "django_q",
    "pgtrigger",
]

DATABASES = {"default": database_settings(DATA_FOLDER)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
LOGGING = logs.configure(os.environ.get("NOTICELEDGER_LOG_LEVEL", "INFO").upper())

Q_CLUSTER: dict[str, Any] = {
    "name": "noticeledger",
    "orm": "default",
    # One for each job, and as many again for slices that are finishing their calls.
    "workers": 2 * len(JOBS),
    "timeout": 300,
    "retry": 900,
    "queue_limit": 1,
    "poll": 0.3,
    "catch_up": False,
    "ack_failures": True,
    "save_limit": -1,
    "log_level": "WARNING",
    # Its status reports would otherwise be written to the database twice a second.
    "cache": "local",
}
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"},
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
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_AGE = 12 * 3600
# The editor posts a value for each field of each sample.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024
# Programs call these, so they need nothing that pages do.
MACHINE_PATHS = ("/api/", "/healthz", "/hooks/")

ROOT_URLCONF = "notifications.project.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "notifications.console.middleware.protective_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "notifications.accounts.context.with_instance",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["notifications.console.templatetags.console"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "notifications.accounts.context.instance_context",
            ],
        },
    }
]
FORM_RENDERER = "notifications.console.forms.Renderer"

STATIC_URL = "/static/"
# A wheel carries the folder inside this app, where Django finds it unaided.
_here = Path(__file__).parent
STATICFILES_DIRS = [] if (_here / "static").exists() else [_here.parents[1] / "static"]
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
ACCOUNT_ADAPTER = "notifications.accounts.sign_in.Adapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = False
