"""What lets someone in: keys, links, browser sessions, and single sign-on."""

from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone as clock
from django.utils.translation import gettext_lazy as _

from companions.accounts.models.people import Organization, Person, Role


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
    # An organization key that an admin made appoints no admin once its maker could not, or is gone.
    from_operator = models.BooleanField(default=True)
    maker = models.ForeignKey(Person, models.SET_NULL, null=True, blank=True, related_name="+")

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
        MEMORY_PAGE = "memory_page"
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
    # Who or what made it. With neither, the operator did, or the server itself.
    maker = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    maker_key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="+")

    @property
    def made_by(self) -> Person | ApiKey | None:
        return self.maker or self.maker_key

    @property
    def maker_label(self) -> str:
        if self.maker:
            return self.maker.shown_name
        return str(_("the key %(key)s") % {"key": self.maker_key} if self.maker_key else _("the operator"))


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


class Provider(models.Model):
    """An organization's OpenID Connect provider. Only the operator sets it: it can sign in as anyone linked to it."""

    organization = models.OneToOneField(Organization, models.CASCADE, related_name="provider")
    issuer = models.CharField(max_length=500)
    client_id = models.CharField(max_length=255)
    client_secret = models.TextField(blank=True)
    scopes = models.CharField(max_length=500, default="openid profile email")
    groups_claim = models.CharField(max_length=255, default="groups")
    admin_groups = models.JSONField(default=list)
    member_groups = models.JSONField(default=list)
    # Whoever the provider vouches for gets an account, with no group and no invitation.
    anyone = models.BooleanField(default=False)
    required = models.BooleanField(default=False)

    @property
    def sign_in_path(self) -> str:
        return reverse("sign-on", query={"organization": self.organization.slug})


class Identity(models.Model):
    """Who a person is at a provider. An e-mail address can be claimed by anyone, and so identifies nobody."""

    person = models.OneToOneField(Person, models.CASCADE, related_name="identity")
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "issuer", "subject"], name="identity_unique")]
