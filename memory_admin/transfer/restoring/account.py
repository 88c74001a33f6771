"""The account that an export is restored into: what it held before, and who the file's companions are in it."""

from datetime import datetime

from django.db.models import Max, Q, QuerySet

from companions.accounts.models import Person
from companions.conversations.cast import companions_of, put_companion
from companions.conversations.models import Companion
from companions.memories.models import Memory
from memory_admin.transfer.models import Import
from memory_admin.transfer.restoring import rows


class Account:
    def __init__(self, person: Person, job: Import) -> None:
        self.person, self.job, self.carried = person, job, job.carried
        self._companions: dict[int, Companion] | None = None

    def begin(self, start: rows.Start) -> None:
        """An export that stopped halfway and is imported again goes on as the same restore."""
        before = self.person.imports.filter(format=self.job.format, pk__lt=self.job.pk).order_by("pk").last()
        if before and before.state != Import.State.DONE and before.carried.get("export") == start.exported_at:
            self.carried.update(before.carried)
            return
        self.carried.update(
            export=start.exported_at,
            since=self.job.created_at.isoformat(),
            last_line=self.person.last_number,
            last_memory=self.person.memories.aggregate(last=Max("pk"))["last"] or 0,
            first_time=True,
            companions={},
            facts={},
        )

    @property
    def since(self) -> datetime:
        return datetime.fromisoformat(self.carried["since"])

    @property
    def first_time(self) -> bool:
        """The account neither held nor has deleted anything from the file.

        Settings, declarations and unused companions leave no mark when changed or deleted, so on any later time the
        file could undo that.
        """
        return self.carried["first_time"] and "deleted" not in self.job.skipped

    def met_before(self) -> None:
        self.carried["first_time"] = False

    def is_new_line(self, number: int) -> bool:
        return number > self.carried["last_line"]

    def restored_memories(self) -> QuerySet[Memory]:
        # They keep the time at which they were made, which tells them from those learnt meanwhile.
        return self.person.memories.filter(pk__gt=self.carried["last_memory"], created_at__lt=self.since)

    def other_memories(self) -> QuerySet[Memory]:
        return self.person.memories.filter(Q(pk__lte=self.carried["last_memory"]) | Q(created_at__gte=self.since))

    def known_companion(self, handle: str | None) -> Companion | None:
        if self._companions is None:
            self._companions = companions_of(self.person).in_bulk()
        return self._companions.get(self.carried["companions"].get(handle))

    def companion(self, row: rows.Companion) -> Companion | None:
        """Made when first needed, so that one whose conversations were all deleted with it does not come back."""
        if row.id not in self.carried["companions"]:
            found = self._own(row) if row.own else self._of_organization(row)
            self.carried["companions"][row.id] = found.pk if found else None
            self._companions = None
        return self.known_companion(row.id)

    def _of_organization(self, row: rows.Companion) -> Companion | None:
        """Always of the same kind: the kind decides who is told what was said. And confidential if that one was."""
        slugs = [row.slug, f"{row.slug[:50]}-{row.kind}"]
        existing = {one.slug: one for one in companions_of(self.person).filter(owner=None, slug__in=slugs)}
        for slug in slugs:
            if slug in existing and existing[slug].kind == row.kind and existing[slug].confidential >= row.confidential:
                return existing[slug]
        if not self.job.trusted:
            own = self._own(row)
            self.job.notice("own_copy", own is not None)
            return own
        free = next((slug for slug in slugs if slug not in existing), None)
        return self._create(row, free, owner=None) if free else None

    def _own(self, row: rows.Companion) -> Companion | None:
        if row.kind != Companion.Kind.COMPANION:
            return None
        slugs = [row.slug, f"{row.slug[:60]}-own"]
        existing = companions_of(self.person).filter(slug__in=slugs)
        if own := existing.filter(owner=self.person).order_by("slug").first():
            return own
        free = next((slug for slug in slugs if not existing.filter(slug=slug).exists()), None)
        return self._create(row, free, owner=self.person) if free else None

    def _create(self, row: rows.Companion, slug: str, *, owner: Person | None) -> Companion:
        companion = put_companion(
            self.person.organization_id,
            slug,
            name=row.name,
            kind=row.kind,
            persona=row.persona,
            confidential=row.confidential,
            fiction=row.fiction,
            owner=owner,
        )
        if row.retired and owner is None:
            companion.retired = True
            companion.save(update_fields=["retired"])
        return companion
