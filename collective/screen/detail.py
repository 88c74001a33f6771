"""One person's profile and facts, with nothing that did not reach consensus."""

from dataclasses import dataclass
from datetime import datetime

from django.core.paginator import Page, Paginator

from collective.models import Fact, PersonRollup, Profile
from collective.profiles import profile_text
from collective.reading import CollectiveMemory, collective_memory
from collective.screen.agents import Agent, agents_by_id, in_order, of_one_person
from collective.screen.charts import Lane, timeline
from collective.screen.people import Row

FACTS_A_PAGE = 20
VERSIONS_AROUND = 3


@dataclass(frozen=True)
class Shown:
    fact: Fact
    lanes: list[tuple[Agent, Lane]]
    sessions: int
    first_confirmed: datetime
    last_confirmed: datetime


@dataclass(frozen=True)
class Facts:
    page: Page
    shown: list[Shown]


@dataclass(frozen=True)
class Version:
    profile: Profile
    text: str
    latest: int
    # Against the version before.
    added: list[Fact]
    removed: list[Fact]

    @property
    def neighbours(self) -> list[int]:
        """The versions to link to: those around this one, and both ends."""
        here = self.profile.version
        around = range(max(1, here - VERSIONS_AROUND), min(self.latest, here + VERSIONS_AROUND) + 1)
        return sorted({1, *around, self.latest}, reverse=True)


@dataclass(frozen=True)
class Detail:
    row: Row
    version: Version | None
    active: Facts
    history: Facts


def detail_of(rollup: PersonRollup, *, version: int | None, facts_page: int | None, history_page: int | None) -> Detail:
    known = collective_memory(rollup.person)
    active = sorted(known.active, key=lambda fact: (fact.confidence, fact.last_confirmed), reverse=True)
    # A fact that was erased a moment ago has no date yet, and is the latest.
    history = sorted(known.invalidated, key=lambda fact: (not fact.invalidated_at, fact.invalidated_at), reverse=True)
    ids = {*rollup.agent_ids, *(witness["companion"] for fact in known.facts.values() for witness in fact.evidence)}
    agents = of_one_person(agents_by_id(rollup.organization_id, ids), ids)
    return Detail(
        row=Row(rollup, in_order(agent for pk, agent in agents.items() if pk in rollup.agent_ids)),
        version=_version(rollup, known, version),
        active=_facts(agents, active, facts_page),
        history=_facts(agents, history, history_page),
    )


def _version(rollup: PersonRollup, known: CollectiveMemory, wanted: int | None) -> Version | None:
    if known.profile is None:
        return None
    latest = known.profile.version
    profile, *earlier = rollup.person.profiles.filter(version__lte=wanted or latest).order_by("-version")[:2]
    now, before = set(profile.fact_ids), set(earlier[0].fact_ids if earlier else profile.fact_ids)
    return Version(
        profile=profile,
        text=profile_text(profile, known.facts),
        latest=latest,
        added=[fact for pk, fact in known.facts.items() if pk in now and pk not in before],
        removed=[fact for pk, fact in known.facts.items() if pk in before and pk not in now],
    )


def _facts(agents: dict[int, Agent], facts: list[Fact], number: int | None) -> Facts:
    page = Paginator(facts, FACTS_A_PAGE).get_page(number)
    return Facts(page, [_shown(agents, fact) for fact in page])


def _shown(agents: dict[int, Agent], fact: Fact) -> Shown:
    """A witness that has become confidential since leaves no lane, session or date."""
    witnesses = [witness for witness in fact.evidence if witness["companion"] in agents]
    heard = [(witness["companion"], datetime.fromisoformat(witness["at"])) for witness in witnesses]
    sessions, first, last = fact.sessions, fact.first_confirmed, fact.last_confirmed
    if len(witnesses) < len(fact.evidence):
        times = [at for _, at in heard] or [fact.promoted_at]
        sessions, first, last = len({witness["session"] for witness in witnesses}), min(times), max(times)
    lanes = [(agents[lane.companion], lane) for lane in timeline(heard, first, last)]
    return Shown(fact, lanes, sessions, first, last)
