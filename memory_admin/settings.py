"""Django's settings and ours. docs/configuration.md lists what the environment can change."""

from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from companions.language.lexicon import LEXICONS
from memory_admin import environment as env

PACKAGE_DIR = Path(__file__).resolve().parent
# The wheel carries templates and styles inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = env.data_folder()

COLLECTIVE_MEMORY_ENABLED = env.switch("COLLECTIVE_MEMORY_ENABLED", True)
ENCODER = env.text("MEMORY_ADMIN_ENCODER", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
RERANKER = env.text("MEMORY_ADMIN_RERANKER", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1")
CACHE_BYTES = env.number("MEMORY_ADMIN_CACHE_MB", 256) * 2**20
LLM_BASE_URL = env.url("LLM_BASE_URL", "http", "https")
LLM_MODEL = env.text("LLM_MODEL")
LLM_EXTRACTION_MODEL = env.text("LLM_EXTRACTION_MODEL")
LLM_API_KEY = env.text("LLM_API_KEY")
LLM_TIMEOUT = env.number("LLM_TIMEOUT", 60)
if LLM_BASE_URL and not LLM_MODEL:
    raise ImproperlyConfigured("LLM_MODEL must name a model when LLM_BASE_URL is set")

ORGANIZATION_KEY_RATE = env.number("MEMORY_ADMIN_ORGANIZATION_KEY_RATE", 120_000)
PERSONAL_KEY_RATE = env.number("MEMORY_ADMIN_PERSONAL_KEY_RATE", 6_000)
ORGANIZATION_KEY_REQUESTS = env.number("MEMORY_ADMIN_ORGANIZATION_KEY_REQUESTS", 256)
PERSONAL_KEY_REQUESTS = env.number("MEMORY_ADMIN_PERSONAL_KEY_REQUESTS", 32)
CLIENT_SECONDS = env.number("MEMORY_ADMIN_CLIENT_SECONDS", 30)
METRICS_TOKEN = env.text("MEMORY_ADMIN_METRICS_TOKEN")
WEBHOOK_NETWORKS = env.networks("MEMORY_ADMIN_WEBHOOK_NETWORKS")

REDIS_URL = env.url("REDIS_URL", "redis", "rediss")
LEASE_SECONDS = env.number("MEMORY_ADMIN_LEASE_SECONDS", 120)
SWEEP_SECONDS = env.number("MEMORY_ADMIN_SWEEP_SECONDS", 10)
NIGHTLY_HOUR = 3
WAIT_SECONDS = 600

DEBUG = False
SECRET_KEY = env.text("MEMORY_ADMIN_SECRET_KEY") or env.secret_key(DATA_DIR)
DATABASES = {"default": env.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

PUBLIC_URL = env.url("MEMORY_ADMIN_URL", "http", "https").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.text("MEMORY_ADMIN_ALLOWED_HOSTS").replace(",", " ").split()]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# For doors/cors.py. The doors take keys and no cookies, so credentials are never allowed.
CORS_ALLOWED_ORIGINS = [one.rstrip("/") for one in env.text("MEMORY_ADMIN_CORS_ORIGINS").replace(",", " ").split()]
CORS_URLS_REGEX = r"^/(api|v1|mem0|mcp|oauth/(register|token|revoke)|\.well-known)(/|$)"
CORS_ALLOW_HEADERS = ["*", "authorization"]
CORS_EXPOSE_HEADERS = ["Retry-After", "WWW-Authenticate", "X-Should-Retry"]

INSTALLED_APPS = [
    "memory_admin",
    "memory_admin.queue",
    "memory_admin.transfer",
    "memory_admin.actions.grants",
    "memory_admin.actions.turns",
    "collective",
    "companions.associations",
    "companions.memories",
    "companions.conversations",
    "companions.accounts",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "corsheaders",
    "django_htmx",
    "ninja",
]
MIDDLEWARE = [
    "memory_admin.serving.metrics.MeasuringMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "memory_admin.serving.middleware.PrivateHeadersMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memory_admin.serving.middleware.PersonMiddleware",
]
# Sessions live in a table of ours, which is tied to the person and so erased with them.
SESSION_ENGINE = "companions.accounts.sessions"
CSRF_FAILURE_VIEW = "memory_admin.pages.errors.form_expired"
ROOT_URLCONF = "memory_admin.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20

AUTH_USER_MODEL = "accounts.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"

EMAIL_URL = env.url("EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl")
if EMAIL_URL:
    vars().update(environ.Env.email_url_config(EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", "memory-admin@localhost")

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [(code, lexicon.own_name) for code, lexicon in LEXICONS.items()]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"wordless": {"()": "memory_admin.serving.logs.WordlessFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "wordless"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "memory_admin": {"level": "INFO"}},
}
