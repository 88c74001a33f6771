"""A person's collective memory, as pages and the API show it."""

from dataclasses import dataclass

from collective.models import Fact, Profile
from collective.profiles import latest_profile, profile_text
from companions.accounts.models import Person
from companions.conversations.models import Companion


@dataclass(frozen=True)
class CollectiveMemory:
    facts: dict[int, Fact]
    companions: dict[int, Companion]
    profile: Profile | None

    @property
    def active(self) -> list[Fact]:
        return [fact for fact in self.facts.values() if fact.is_active]

    @property
    def invalidated(self) -> list[Fact]:
        return [fact for fact in self.facts.values() if not fact.is_active]

    @property
    def profile_text(self) -> str:
        return profile_text(self.profile, self.facts) if self.profile else ""

    def agents(self, fact: Fact) -> list[Companion]:
        """Those who corroborate it, and still exist."""
        ids = dict.fromkeys(witness["companion"] for witness in fact.evidence)
        return [self.companions[pk] for pk in ids if pk in self.companions]


def collective_memory(person: Person) -> CollectiveMemory:
    facts = list(person.facts.select_related("memory").defer("memory__vector", "memory__frame").order_by("pk"))
    witnesses = {witness["companion"] for fact in facts for witness in fact.evidence}
    return CollectiveMemory(
        {fact.pk: fact for fact in facts},
        Companion.objects.filter(confidential=False).in_bulk(witnesses),
        latest_profile(person),
    )
