"""What the reader chooses among. The order is that of its weights; training/reader/LABELS.md has the meanings."""

RELATIONS = (
    "name", "nickname", "age", "birthday", "home", "origin", "lives_with", "job", "employer", "team", "workplace",
    "jobless", "school", "studies", "speaks", "timezone", "is", "trait", "status", "kin", "pet", "likes", "favourite",
    "does", "plays", "learning", "project", "wants", "owns", "car", "phone", "uses", "can", "allergy", "diet", "avoids",
    "schedule", "limit", "brief", "formal", "blunt", "emoji", "lists", "metric", "reply_language", "style", "health",
    "belief", "orientation", "money", "trouble", "visited", "event", "other", "ask_remember", "ask_forget", "ask_skip",
    "ask_avoid", "ask_secret", "ask_story",
)  # fmt: skip
FLAGS = ("not", "past", "ended", "planned", "new", "also", "private")
LEADS = ("", "I", "I'm", "I've", "Soy", "Estoy", "Tengo", "Je", "Je suis", "J'ai")
"""The subject that a clause lacks."""
