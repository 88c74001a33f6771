"""What the reader chooses among. The order is that of its weights; training/reader/LABELS.md has the meanings."""

from companions.language.lexicon import LEXICONS

RELATIONS = (
    "name", "nickname", "age", "birthday", "home", "origin", "lives_with", "job", "employer", "team", "workplace",
    "jobless", "school", "studies", "speaks", "timezone", "is", "trait", "status", "kin", "pet", "likes", "favourite",
    "does", "plays", "learning", "project", "wants", "owns", "car", "phone", "uses", "can", "allergy", "diet", "avoids",
    "schedule", "limit", "brief", "formal", "blunt", "emoji", "lists", "metric", "reply_language", "style", "health",
    "belief", "orientation", "money", "trouble", "visited", "event", "other", "ask_remember", "ask_forget", "ask_skip",
    "ask_avoid", "ask_secret", "ask_story", "ask_wrong", "ask_earnest", "stay", "reports_to",
)  # fmt: skip
FLAGS = ("not", "past", "ended", "planned", "new", "also", "private")
MEANING_FLAGS = frozenset({"not", "past", "ended", "planned"})
"""With one of these wrong, a claim is false."""
_LEAD_PLACES = {lead: place for lexicon in LEXICONS.values() for lead, place in lexicon.leads.items()}
LEADS = ("", *sorted(_LEAD_PLACES, key=_LEAD_PLACES.__getitem__))
"""The subject that a clause lacks."""
DOINGS = ("eats", "drinks", "pastime")
"""The tags for these start with one for any other word. training/doings/LABELS.md has the meanings."""
BEARINGS = ("", "shows", "ends")
"""What a line does to a known fact, as in training/bearings/LABELS.md."""
