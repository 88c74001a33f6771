"""Organizations and their people."""

import secrets
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models import Q
from django.utils import timezone as clock
from django.utils.translation import gettext_lazy as _

from companions.language.characters import fold

SEARCHED = ("name", "login", "email", "user_id")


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
    # The fields that a search reads, without case or accents: neither database can take those off by itself.
    search_text = models.TextField(blank=True, editable=False)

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
        known_as = self.name or self.login
        return f"{known_as} ({self.user_id})" if known_as else self.user_id

    def save(self, *, update_fields: Any = None, **options: Any) -> None:
        if update_fields is None or set(SEARCHED).intersection(update_fields):
            self.search_text = fold(" ".join(getattr(self, name) or "" for name in SEARCHED))
            update_fields = update_fields and [*update_fields, "search_text"]
        super().save(update_fields=update_fields, **options)

    def get_username(self) -> str:
        return self.login or self.user_id

    @property
    def shown_name(self) -> str:
        return self.name or self.get_username()

    def clean(self) -> None:
        self.login = self.normalize_username(self.login).lower() if self.login else None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def is_admin(self) -> bool:
        return self.role != Role.MEMBER

    @property
    def is_privileged(self) -> bool:
        return self.is_admin or self.is_staff

    @property
    def has_password(self) -> bool:
        return bool(self.password) and self.has_usable_password()

    def has_perm(self, perm: str, obj: object = None) -> bool:
        """Django admin's question. Staff is one flag; each admin page narrows what it allows."""
        return self.is_active and self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_staff


class DeletedId(models.Model):
    """The keyed hash of an id that its owner deleted, so that a resent or re-imported copy stays deleted."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="deleted_ids", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "digest"], name="deleted_id_unique")]
