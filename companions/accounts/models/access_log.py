"""The access log's table. People and keys are only pointed at, so that erasing a person blanks them out of it."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models.credentials import ApiKey
from companions.accounts.models.people import Organization, Person


class AccessEntry(models.Model):
    class Action(models.TextChoices):
        FACTS_VIEWED = "facts_viewed", _("Viewed facts")
        SIGN_IN_LINK_CREATED = "sign_in_link_created", _("Made a sign-in link")
        PASSWORD_LINK_CREATED = "password_link_created", _("Made a password link")
        MEMBERSHIP_CHANGED = "membership_changed", _("Changed a membership")
        PERSON_DELETED = "person_deleted", _("Deleted an account")
        KEY_CREATED = "key_created", _("Created a key")
        KEY_REVOKED = "key_revoked", _("Revoked a key")
        INVITATION_CREATED = "invitation_created", _("Created an invitation")
        INVITATION_WITHDRAWN = "invitation_withdrawn", _("Withdrew an invitation")
        JOINED = "joined", _("Let someone join")
        IDENTITY_LINKED = "identity_linked", _("Linked single sign-on")
        IDENTITY_UNLINKED = "identity_unlinked", _("Unlinked single sign-on")
        SETTING_CHANGED = "setting_changed", _("Changed a setting")
        COMPANION_CHANGED = "companion_changed", _("Changed a companion")
        WEBHOOK_CHANGED = "webhook_changed", _("Changed a webhook")

    class ActorKind(models.TextChoices):
        PERSON = "person", _("Person")
        STAFF = "staff", _("Staff")
        KEY = "key", _("Organization key")
        OPERATOR = "operator", _("The operator")
        PROVIDER = "provider", _("Single sign-on")
        RECEIVER = "receiver", _("The webhook's receiver")

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="access_log", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=32, choices=Action)
    actor_kind = models.CharField(max_length=8, choices=ActorKind)
    actor = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="+")
    actor_key = models.ForeignKey(ApiKey, models.SET_NULL, null=True, related_name="+")
    # Whom and what it was about.
    person = models.ForeignKey(Person, models.SET_NULL, null=True, related_name="access_log", db_index=False)
    key = models.ForeignKey(ApiKey, models.SET_NULL, null=True, related_name="+")
    # Labels, numbers and the organization's settings. Nothing that names a person.
    details = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=["organization", "-at", "-id"], name="access_of_organization"),
            models.Index(fields=["organization", "action", "-at", "-id"], name="access_by_action"),
            models.Index(fields=["person", "-at", "-id"], name="access_of_person"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.pk}"
