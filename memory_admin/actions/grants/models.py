from django.db import models

from companions.accounts.models import ApiKey, Person


class Grant(models.Model):
    """One consent. Revoking its key ends it."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="grants")
    # Null until the app has exchanged its code. The key's own secret is given to nobody.
    key = models.OneToOneField(ApiKey, models.CASCADE, null=True, related_name="grant")
    key_name = models.CharField(max_length=100)
    companion_slug = models.SlugField(max_length=64, db_index=False)
    client_digest = models.CharField(max_length=64)
    # As the request for consent gave them. The exchange must match both.
    redirect_uri = models.TextField(blank=True)
    code_challenge = models.CharField(max_length=128)


class Token(models.Model):
    """Only its hash is kept."""

    class Kind(models.TextChoices):
        CODE = "code"
        ACCESS = "access"
        REFRESH = "refresh"

    grant = models.ForeignKey(Grant, models.CASCADE, related_name="tokens")
    kind = models.CharField(max_length=7, choices=Kind)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    # A code or a refresh token works once. It is kept until it expires, so that a second use is noticed.
    spent = models.BooleanField(default=False)
