import pytest

from companions.conversations.readers.problems import Question
from tests.export_samples import as_json, read, zipped


@pytest.mark.parametrize(
    "pasted",
    [
        "# Model Set Context\n\n1. [2025-04-20]. User rows.\n\n2. [2025-04-21]. User has a cat (Pip).\n",
        "#\xa0Model\xa0Set\xa0Context\n1.\xa0[2025-04-20]. User\xa0rows.\n2. [2025-04-21]. User has a cat (Pip).",
        "1. [2025-04-20]. User rows.\r\n2. [2025-04-21]. User has a cat (Pip).",
        "Here they are:\n```\n[2025-04-20] - User rows.\n[2025-04-21] - User has a cat (Pip).\n```\n",
        "- **[20/04/2025]** User rows.\n- **[April 21, 2025]** User has a cat (Pip).\n",
        "Model Set Context\n1. [2025-04-20]. User rows.\n2. [2025-04-21]. User has a cat (Pip).\n"
        "# User Interaction Metadata\n1. User is on a phone.\n",
    ],
)
def test_dated_memories_are_recognised_however_they_were_pasted(pasted):
    result = read(pasted)
    assert result.format == "memories"
    assert [(fact.text, fact.at.day) for fact in result.lines] == [("User rows.", 20), ("User has a cat (Pip).", 21)]
    assert result.ids == read("User rows\nUser has a cat (Pip).", format="memories").ids


def test_undated_memories_and_a_diary_are_documents_unless_the_format_is_named():
    pasted = "Saved memories\n\n• Rows on Sundays.\n\n[Work] Mends clocks.\n3 cats live with them. (2025-04-20)\n"
    assert read(pasted).format == read("[2025-04-20] I rowed.\n[2025-04-21] I rested.").format == "document"
    assert read(pasted, format="memories").texts == [
        "Rows on Sundays.",
        "[Work] Mends clocks.",
        "3 cats live with them.",
    ]


def test_claudes_memory_becomes_sentences_that_stand_on_their_own():
    prose = "**Work context**\n\nKit mends clocks. Kit trained under Dr. Oda. Kit has a sister, Bo. She is a pilot."
    files = [
        {"path": "/profile.md", "content": "---\nname: profile\n---\n- [stated] Rows on Sundays"},
        {"path": "/people/old-tom.md", "content": "# Tom\n- [stated] Is a baker", "updated_at": "2025-04-20"},
    ]
    memory = {"conversations_memory": prose, "memory_files": files, "project_memories": {"p": "Uses Rust."}}
    export = {
        "conversations.json": "[]",
        "memories.json": as_json([memory]),
        "users.json": '[{"full_name": "Kit Moss"}]',
    }
    result = read(zipped(export))
    assert result.texts == [
        "Mends clocks.",
        "Trained under Dr. Oda.",
        "Has a sister, Bo. She is a pilot.",
        "Rows on Sundays",
        "Old Tom: Is a baker",
    ]
    assert result.reasons == {"other_file": 2, "project_memory": 1}
    assert read(export["memories.json"], format="memories").ids == result.ids


def test_the_memories_of_a_team_on_claude_are_never_mixed():
    team = as_json([{"account_uuid": key, "conversations_memory": f"Likes {key}."} for key in ("tea", "rum")])
    with pytest.raises(Question, match="tea, rum"):
        read(team)
    assert read(team, file_user="rum").texts == ["Likes rum."]
