"""What follows from a claim's relation: its category, which others it agrees with, and how many values it holds."""

from collections.abc import Mapping

_BY_CATEGORY = {
    "identity": "name age birthday home origin job employer team workplace jobless school studies speaks timezone is",
    "preference": "likes favourite does plays wants",
    "project": "learning project",
    "constraint": "allergy diet avoids schedule limit",
    "style": "nickname brief formal blunt emoji lists metric reply_language style off_limits",
    "relationship": "exists status lives_with",
    "sensitive": "health belief orientation money trouble",
}
CATEGORY = {relation: category for category, relations in _BY_CATEGORY.items() for relation in relations.split()}
"""A relation that is not here is filed under "other"."""
SENSITIVE = tuple(_BY_CATEGORY["sensitive"].split())

OFF_LIMITS = "off_limits"
"""The relation of a subject that the person asked not to have brought up."""
YES_OR_NO = frozenset({"brief", "formal", "blunt", "emoji", "lists", "metric"})
"""These have a polarity and no value."""
ONE_VALUE = frozenset({
    "name", "nickname", "age", "birthday", "home", "job", "employer", "school", "timezone", "status", "diet", "car",
    "phone", "favourite", "limit", "money", "belief", "reply_language",
})  # fmt: skip
ONE_VALUE_IF_CHANGED = frozenset({"team", "workplace", "studies", "project", "uses", "lives_with", "schedule"})
"""One can have two of these at once, so it takes "now" or "switched" for one to displace the other."""
KIND_OF_VALUE = {"age": ("number",), "birthday": ("number", "date", "time"), "reply_language": ("nation",)}
"""Sections of the table of concepts, of which the value must hold a word."""
USUAL_KIND = {"job": "job", "home": "place", "origin": "nation", "diet": "diet", "health": "health", "speaks": "nation"}
"""A value of this kind is hardly meant as a figure of speech."""
HISTORY = frozenset({"visited", "event", "origin", "birthday"})
"""Nothing that comes later ends these."""

# With one value, the relations of a group tell the same fact. The one that says least comes first.
_GROUPS = (
    ("likes", "does", "plays", "learning", "favourite"),
    ("does", "can", "plays"),
    ("does", "learning", "project"),
    ("wants", "project"),
    ("learning", "studies"),
    ("name", "nickname"),
    ("name", "reports_to"),
    ("is", "job"),
    ("is", "trait"),
    ("is", "origin"),
    ("is", "jobless"),
    ("is", "belief", "orientation"),
    ("workplace", "employer", "team"),
    ("workplace", "team", "project"),
    ("uses", "owns", "car", "phone"),
    ("health", "allergy"),
    ("avoids", "diet", "allergy"),
    ("limit", "schedule"),
    ("limit", "money"),
    ("event", "visited", "stay"),
)
_AGREEING = frozenset((one, other) for group in _GROUPS for one in group for other in group)


def agree(one: str, other: str) -> bool:
    return one == other or (one, other) in _AGREEING


def agreeing_odds(odds: Mapping[str, float], relation: str) -> float:
    return sum(share for one, share in odds.items() if agree(one, relation))


def says_more(one: str, other: str) -> bool:
    """Of two relations that agree: a favourite is liked, but not all that is liked is a favourite."""
    return any(one in group and other in group[: group.index(one)] for group in _GROUPS)
