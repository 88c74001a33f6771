import uuid
from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from companions.accounts.models import Organization, Person


class Companion(models.Model):
    class Kind(models.TextChoices):
        COMPANION = "companion", _("Companion")
        AGENT = "agent", _("Agent")
        PSYCHOLOGIST = "psychologist", _("Psychologist")

    organization = models.ForeignKey(
        Organization, models.CASCADE, related_name="companions", verbose_name=_("organization")
    )
    owner = models.ForeignKey(Person, models.CASCADE, null=True, blank=True, related_name="own_companions")
    slug = models.SlugField(_("slug"), max_length=64, db_index=False)
    name = models.CharField(_("name"), max_length=100)
    kind = models.CharField(_("kind"), max_length=12, choices=Kind, default=Kind.COMPANION)
    persona = models.TextField(_("persona"), blank=True)
    # A retired companion takes no new lines; what it heard still counts.
    retired = models.BooleanField(_("retired"), default=False)
    # Never a witness, and admins are not shown who talks to it.
    confidential = models.BooleanField(_("confidential"), default=False)
    # Every conversation with it is a story.
    fiction = models.BooleanField(_("for stories"), default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("companion")
        verbose_name_plural = _("companions")
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "slug"], condition=Q(owner__isnull=True), name="companion_slug_unique"
            ),
            models.UniqueConstraint(fields=["owner", "slug"], name="own_companion_slug_unique"),
            models.CheckConstraint(
                condition=Q(kind__in=["companion", "agent", "psychologist"]), name="companion_kind_known"
            ),
            models.CheckConstraint(
                condition=Q(owner__isnull=True) | Q(kind="companion"), name="own_companion_is_a_companion"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_psychologist(self) -> bool:
        return self.kind == self.Kind.PSYCHOLOGIST


class Conversation(models.Model):
    person = models.ForeignKey(Person, models.CASCADE, related_name="conversations", db_index=False)
    client_id = models.CharField(max_length=255)
    title = models.CharField(max_length=255, blank=True)
    cast = models.ManyToManyField(Companion, related_name="conversations")
    # The cast's ids, sorted and joined by commas. A cast never changes, so this spares the join.
    cast_key = models.CharField(max_length=255)
    # A story: it keeps its log, summary and topics, and teaches nothing.
    fiction = models.BooleanField(default=False)
    # Some of its lines are off the record, so each reply is checked for their words.
    has_off_record = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    last_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "client_id"], name="conversation_id_unique")]
        indexes = [models.Index(fields=["person", "cast_key"], name="conversation_by_cast")]

    @property
    def cast_ids(self) -> list[int]:
        return [int(part) for part in self.cast_key.split(",")]

    @property
    def is_group(self) -> bool:
        return "," in self.cast_key


class Session(models.Model):
    """One sitting of a conversation."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="sessions")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="sessions", db_index=False)
    # Observations name their session by this, since they outlive it. One sitting in two conversations has one.
    uid = models.UUIDField(default=uuid.uuid4)
    client_id = models.CharField(max_length=255, blank=True)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()
    # True once role-play has begun in it, and false if the person has said that it was real.
    fiction = models.BooleanField(null=True)
    # The kind of a request, such as "this is confidential", that is about the person's next line.
    awaited_request = models.CharField(max_length=8, blank=True)
    # Topics and the summary are due; lines up to the number `digested` are in the topics already.
    to_digest = models.BooleanField(default=True)
    digested = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["conversation", "client_id"], condition=~Q(client_id=""), name="session_id_unique"
            ),
            models.CheckConstraint(condition=Q(ended_at__gte=models.F("started_at")), name="session_runs_forward"),
        ]
        indexes = [
            models.Index(fields=["conversation", "ended_at"], name="session_by_end"),
            models.Index(fields=["person"], condition=Q(to_digest=True), name="session_to_digest"),
        ]


class Message(models.Model):
    """A line of the log. Its text is never rewritten."""

    class Role(models.TextChoices):
        USER = "user"
        COMPANION = "companion"

    class Kind(models.TextChoices):
        UTTERANCE = "utterance"
        ACTION = "action"
        DOCUMENT = "document"

    person = models.ForeignKey(Person, models.CASCADE, related_name="messages", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages")
    # Given under the person's lock: unlike ids, numbers commit in order, so a watermark on them skips nothing.
    number = models.PositiveBigIntegerField()
    client_id = models.CharField(max_length=255)
    role = models.CharField(max_length=9, choices=Role)
    kind = models.CharField(max_length=9, choices=Kind, default=Kind.UTTERANCE)
    companion = models.ForeignKey(Companion, models.CASCADE, null=True, related_name="+")
    speaker = models.CharField(max_length=100, blank=True)
    text = models.TextField()
    metadata = models.JSONField(null=True)
    at = models.DateTimeField()
    received_at = models.DateTimeField()
    imported = models.BooleanField(default=False)
    # Part of a story.
    fiction = models.BooleanField(default=False)
    # Said while the switch was off, or with a request not to remember it.
    # It is never learnt from, and told only in its own conversation.
    off_record = models.BooleanField(default=False)
    # Gives away a deleted memory: for its owner's eyes only.
    withheld = models.BooleanField(default=False)
    # It may end what an older line, which has yet to arrive, will teach.
    tells_a_change = models.BooleanField(default=False, db_default=False)

    to_index = models.BooleanField(default=True)
    to_learn = models.BooleanField(default=False)
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    set_aside = models.BooleanField(default=False)
    error = models.CharField(_("error"), max_length=100, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["person", "client_id"], name="message_id_unique"),
            models.UniqueConstraint(fields=["person", "number"], name="message_number_unique"),
            models.CheckConstraint(condition=Q(role__in=["user", "companion"]), name="message_role_known"),
            models.CheckConstraint(
                condition=Q(kind__in=["utterance", "action", "document"]), name="message_kind_known"
            ),
            models.CheckConstraint(
                condition=Q(to_learn=False) | Q(role="user", kind="utterance", off_record=False, withheld=False),
                name="only_own_utterances_are_learnt",
            ),
        ]
        indexes = [
            models.Index(fields=["conversation", "at", "number"], name="message_in_conversation"),
            models.Index(fields=["person", "at"], name="message_by_time"),
            models.Index(fields=["person", "imported", "number"], condition=Q(to_index=True), name="message_to_index"),
            models.Index(fields=["person", "imported", "number"], condition=Q(to_learn=True), name="message_to_learn"),
            models.Index(fields=["person"], condition=Q(set_aside=True), name="message_set_aside"),
        ]

    def __str__(self) -> str:
        return f"line {self.pk}"

    @property
    def said_at(self) -> datetime:
        """A clock that runs ahead must not win over all that is said until then."""
        return min(self.at, self.received_at)


class LineIndex(models.Model):
    """What search derives from a line. It can be rebuilt from the log."""

    message = models.OneToOneField(Message, models.CASCADE, primary_key=True, related_name="index")
    person = models.ForeignKey(Person, models.CASCADE, related_name="+", db_index=False)
    # The person's revision when this was written, by which a cache finds what is new.
    revision = models.PositiveBigIntegerField()
    encoder = models.CharField(max_length=255, blank=True)
    vectors = models.BinaryField(default=b"")
    spoken = models.JSONField(default=list)
    # Checksums of its stems, so that loading an index need not read the text, and the version of the rules behind them.
    terms = models.BinaryField(default=b"")
    terms_by = models.CharField(max_length=8, default="", db_default="")

    class Meta:
        indexes = [models.Index(fields=["person", "revision"], name="line_index_by_revision")]


class Topic(models.Model):
    """A stretch of a session, named by a phrase picked verbatim from its first line."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="topics", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="topics")
    message = models.OneToOneField(Message, models.CASCADE, related_name="topic")
    phrase = models.CharField(max_length=200)
    at = models.DateTimeField()
    off_record = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["person", "-pinned", "-at"], name="topic_pinned_then_latest")]


class Summary(models.Model):
    """A map of a conversation's latest exchanges."""

    conversation = models.OneToOneField(Conversation, models.CASCADE, primary_key=True, related_name="summary")
    person = models.ForeignKey(Person, models.CASCADE, related_name="summaries")
    # Sentences picked verbatim: [{line, message, at, role, companion, text}].
    picks = models.JSONField(default=list)
    # Written by the LLM, if there is one, from the lines `prose_lines`.
    prose = models.TextField(blank=True)
    prose_lines = models.JSONField(default=list)
    to_write = models.BooleanField(default=False)
