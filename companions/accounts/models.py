import secrets
from typing import ClassVar
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models
from django.db.models import Q
from django.utils import timezone as clock
from django.utils.translation import gettext_lazy as _


class Category(models.TextChoices):
    IDENTITY = "identity", _("Identity")
    PREFERENCE = "preference", _("Preference")
    PROJECT = "project", _("Project")
    CONSTRAINT = "constraint", _("Constraint")
    STYLE = "style", _("Style")
    RELATIONSHIP = "relationship", _("Relationship")
    SENSITIVE = "sensitive", _("Sensitive")
    OTHER = "other", _("Other")


class Role(models.TextChoices):
    MEMBER = "member", _("Member")
    ORGANIZATION_ADMIN = "organization_admin", _("Organization admin")
    PLATFORM_ADMIN = "platform_admin", _("Platform admin")


def default_promotable() -> list[str]:
    return ["identity", "preference", "project", "constraint", "style"]


def opaque_id() -> str:
    return f"u_{secrets.token_hex(8)}"


class Organization(models.Model):
    slug = models.SlugField(_("slug"), max_length=64, unique=True)
    name = models.CharField(_("name"), max_length=200)
    promotable = models.JSONField(default=default_promotable)
    created_at = models.DateTimeField(_("created"), default=clock.now, editable=False)

    class Meta:
        verbose_name = _("organization")
        verbose_name_plural = _("organizations")

    def __str__(self) -> str:
        return self.name

    @property
    def promotable_categories(self) -> frozenset[str]:
        return frozenset(self.promotable) - {Category.SENSITIVE.value}

    @property
    def promotable_labels(self) -> list[str]:
        return [str(category.label) for category in Category if category in self.promotable_categories]


class PersonManager(BaseUserManager["Person"]):
    def get_by_natural_key(self, username: str | None) -> "Person":
        return self.get(login=(username or "").lower())


class Person(AbstractBaseUser):
    organization = models.ForeignKey(
        Organization, models.CASCADE, related_name="people", verbose_name=_("organization")
    )
    user_id = models.CharField(_("user id"), max_length=255, default=opaque_id)
    # Lowercase. People who only come through a host app have none.
    login = models.CharField(_("login"), max_length=254, unique=True, null=True, blank=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    email = models.EmailField(_("e-mail"), blank=True)
    role = models.CharField(_("role"), max_length=20, choices=Role, default=Role.MEMBER)
    is_staff = models.BooleanField(_("staff"), default=False)
    is_active = models.BooleanField(_("active"), default=True)
    memory_enabled = models.BooleanField(default=True)
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC")
    language = models.CharField(_("language"), max_length=2, blank=True)
    created_at = models.DateTimeField(_("created"), default=clock.now, editable=False)

    # Counters that change under this row's lock, so that the row alone tells a cache whether it is fresh.
    epoch = models.PositiveBigIntegerField(default=0, editable=False)  # deletions and the switch
    last_number = models.PositiveBigIntegerField(default=0, editable=False)  # lines stored
    revision = models.PositiveBigIntegerField(default=0, editable=False)  # indexes over the log
    memory_revision = models.PositiveBigIntegerField(default=0, editable=False)  # memories, facts and profile
    # What deletion marks are keyed with, separated by spaces: the person's own, then those of restored exports.
    deletion_secrets = models.TextField(blank=True, editable=False)

    objects: ClassVar[PersonManager] = PersonManager()
    USERNAME_FIELD = "login"

    class Meta:
        verbose_name = _("person")
        verbose_name_plural = _("people")
        constraints = [
            models.UniqueConstraint(fields=["organization", "user_id"], name="person_user_id_unique"),
            models.CheckConstraint(condition=Q(role__in=Role.values), name="person_role_known"),
            models.CheckConstraint(condition=~Q(user_id=""), name="person_user_id_given"),
        ]

    def __str__(self) -> str:
        return self.user_id

    def get_username(self) -> str:
        return self.login or self.user_id

    def clean(self) -> None:
        self.login = self.normalize_username(self.login).lower() if self.login else None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def is_admin(self) -> bool:
        return self.role != Role.MEMBER

    @property
    def has_password(self) -> bool:
        return bool(self.password) and self.has_usable_password()

    def has_perm(self, perm: str, obj: object = None) -> bool:
        """Django admin's question. Staff is one flag; each admin page narrows what it allows."""
        return self.is_active and self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_staff


class ApiKey(models.Model):
    """An organization's key or, with a person, a personal one. Only its hash is kept."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="keys", verbose_name=_("organization"))
    person = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="keys")
    companion_slug = models.SlugField(max_length=64, blank=True, db_index=False)
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(_("prefix"), max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(_("created"), default=clock.now)
    last_used_at = models.DateTimeField(_("last used"), null=True, blank=True)
    revoked_at = models.DateTimeField(_("revoked"), null=True, blank=True)

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")
        constraints = [
            models.CheckConstraint(
                condition=Q(companion_slug="") | Q(person__isnull=False), name="only_personal_keys_are_bound"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.prefix}…"


class Link(models.Model):
    """A link that works once. Only the hash of its token is kept."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        SIGN_IN = "sign_in"
        OWN_PAGES = "own_pages"
        PASSWORD = "password"

    purpose = models.CharField(max_length=12, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    organization = models.ForeignKey(
        Organization, models.CASCADE, null=True, related_name="links", verbose_name=_("organization")
    )
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="links")
    role = models.CharField(_("role"), max_length=20, choices=Role, default=Role.MEMBER)
    created_at = models.DateTimeField(_("created"), default=clock.now)
    expires_at = models.DateTimeField(_("expires"))


class Invitation(Link):
    """A link that makes a new account, as Django admin lists it."""

    class Meta:
        proxy = True
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return f"invitation {self.pk}"


class BrowserSession(AbstractBaseSession):
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="browser_sessions")


class DeletedId(models.Model):
    """The keyed hash of an id that its owner deleted, so that a resent or re-imported copy stays deleted."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="deleted_ids", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "digest"], name="deleted_id_unique")]
