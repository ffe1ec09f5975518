"""Settings. Everything that differs between installations comes from the environment."""

import os
import socket
import sys
from datetime import timedelta
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from django.utils.csp import CSP

from lesionweb.data_folder import DATABASE_FILE, kept_secret_key, open_data_folder

DATA = open_data_folder()
os.environ.setdefault("MPLCONFIGDIR", str(DATA / "matplotlib"))  # Its list of fonts would go to the user's home.
_PACKAGE = Path(__file__).parent
# A wheel holds templates and static files inside the package; a checkout holds them beside it.
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DEBUG = False
SECRET_KEY = os.environ.get("LESIONWEB_SECRET_KEY") or kept_secret_key(DATA)

PUBLIC_URL = os.environ.get("LESIONWEB_URL", "").rstrip("/")
"""The address that people type, if that is not simply this machine's name or IP address."""

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in {"http", "https"} or not _public.hostname or _public.path:
        sys.exit(f"LESIONWEB_URL is {PUBLIC_URL!r}, but must be like https://lesions.example.org, with no path.")
    ALLOWED_HOSTS += [f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname]
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
else:
    _name = socket.gethostname().lower()
    ALLOWED_HOSTS += [_name, f"{_name}.local", "*"]  # `KnownHosts` narrows the last to IP addresses.

HTTPS = PUBLIC_URL.lower().startswith("https:")
PROXY = os.environ.get("LESIONWEB_PROXY", "127.0.0.1" if HTTPS else "")
"""The one address whose X-Forwarded-For and X-Forwarded-Proto are believed."""
if PROXY:
    try:
        PROXY = str(ip_address(PROXY))  # As the server will spell the peer's address.
    except ValueError:
        sys.exit(f"LESIONWEB_PROXY is {PROXY!r}, but must be one IP address, such as 127.0.0.1.")

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
CSRF_COOKIE_HTTPONLY = True

INSTALLED_APPS = [
    "lesionweb.accounts",
    "lesionweb.jobs",
    "lesionweb.datasets",
    "lesionweb.downloads",
    "lesionweb.audit",
    "lesionweb.evaluation",
    "lesionweb.importing",
    "lesionweb.exports",
    "lesionweb.reports",
    "lesionweb.review",
    "lesionweb.operations",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django_tasks_db",
    "ninja",
]

MIDDLEWARE = [
    "lesionweb.web.hosts.KnownHosts",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "lesionweb.web.fragments.FragmentsAreNotKept",
    "lesionweb.accounts.middleware.LoginRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "lesionweb.web.refusals.RefuseBadInput",
    "lesionweb.operations.outages.ExplainFullDisk",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "lesionweb.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "lesionweb.web.refusals.refused_form",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "lesionweb.datasets.templatetags.pages",
            ],
        },
    }
]

if os.environ.get("DATABASE_URL"):
    try:
        DATABASES = {"default": dj_database_url.config(conn_max_age=600, conn_health_checks=True)}
    except ValueError:
        sys.exit("DATABASE_URL must be like postgres://USER:PASSWORD@HOST/NAME, with any symbols percent-encoded.")
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": str(DATA / DATABASE_FILE)}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["CONN_MAX_AGE"] = None
    DATABASES["default"]["OPTIONS"] = {
        # A transaction takes the write lock at once; one that upgrades to it later fails without waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-12000; PRAGMA secure_delete=ON",
    }
elif not find_spec("psycopg"):
    sys.exit("PostgreSQL needs the `postgres` extra of lesionweb to be installed.")
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)

DATABASE_ROUTERS = ["lesionweb.schema.MigrationRouter"]

MEDIA_ROOT = DATA / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
RESERVE_BYTES = int(os.environ.get("LESIONWEB_RESERVE_MB", "32")) * 2**20
"""No file is stored that would leave less of the disk free than this."""

STORAGES: dict[str, dict[str, object]] = {
    "default": {"BACKEND": "lesionweb.storage.local.LocalFiles"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := os.environ.get("LESIONWEB_S3_BUCKET"):
    if not find_spec("storages"):
        sys.exit("LESIONWEB_S3_BUCKET needs the `s3` extra of lesionweb to be installed.")
    STORAGES["default"] = {
        "BACKEND": "lesionweb.storage.s3.S3Files",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": os.environ.get("LESIONWEB_S3_ENDPOINT"),
            "location": os.environ.get("LESIONWEB_S3_PREFIX", "lesionweb"),
        },
    }

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # No collectstatic step.

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
] + [{"NAME": "lesionweb.accounts.lock_outs.NewPasswordUnlocks"}]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
# By user and address together: a guesser locks out neither the user's own machine nor colleagues behind one router.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "/accounts/login/"

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

TIME_ZONE = os.environ.get("LESIONWEB_TIME_ZONE", "UTC")
USE_I18N = False
LANGUAGE_CODE = "en-gb"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": []}}  # Any queue: each machine has one.

CHORES = {
    "lesionweb.datasets.cases.measuring.measure_cases": timedelta(days=1),
    "lesionweb.downloads.job.remove_expired": timedelta(hours=1),
    "lesionweb.operations.sweeping.sweep": timedelta(days=1),
    "lesionweb.evaluation.runs.job.store_missing_results": timedelta(days=1),
}
"""Steps that workers start by themselves, and how often."""

METHOD_SECONDS = float(os.environ.get("LESIONWEB_METHOD_SECONDS", "120"))
"""A method that takes longer than this for one photo has failed on it."""
