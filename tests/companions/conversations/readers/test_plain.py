import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.conversations.readers.problems import Unreadable
from tests.export_samples import as_json, as_lines, read

TABLE = "role,text,at\nuser,Café at nine?,2025-04-20 09:00\nassistant,Gladly,2025-04-20 09:01\n"


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r").encode("utf-16"),
        TABLE.encode("utf-16-be"),
        TABLE.encode("utf-32"),
        TABLE.replace(",", ";").encode("cp1252"),
        TABLE.replace("é ", "e\u0301\xa0"),
        f"```csv\n{TABLE}```",
        TABLE.replace(",", "\t").rstrip(),
        TABLE.replace(",", ", ").replace("\n", ",\n"),
        "sep=,\nMy chats,,\n\n" + TABLE.replace("role,text,at", " Sender ,MESSAGE,Sent at (local)"),
        "Fecha;Hora;Rol;Texto\n20/04/2025;09:00;Usuario;Café at nine?\n;;;\n20/04/2025;09:01;Asistente;Gladly\n",
        as_lines(
            {"Role": "Human", "content": [{"type": "text", "text": "Café at nine?"}], "timestamp": "20 Apr 2025 9:00"},
            {"role": "companion", "text": "Gladly", "at": "2025-04-20T09:01"},
        ),
    ],
)
def test_the_same_messages_saved_another_way_have_the_same_ids_and_times(saved):
    assert [(line.id, line.at) for line in read(saved).lines] == [(line.id, line.at) for line in read(TABLE).lines]


@given(st.lists(st.text('ab ,;"\n|é', min_size=1).map(lambda text: f"x{text}"), min_size=1), st.sampled_from(",;\t"))
def test_any_text_comes_through_a_table_whole(texts, separator):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("role", "text"), *(("user", text) for text in texts)])
    result = read(saved.getvalue())
    assert result.texts == texts
    assert len(set(result.ids)) == len(texts)


def test_row_numbers_of_different_files_do_not_collide():
    assert read("id,role,text\n1,user,One\n").ids != read("id,role,text\n1,user,Another\n").ids


def test_named_speakers_need_to_be_told_apart():
    table = "speaker,text\nMira,Hello\nKit,Hi\n"
    with pytest.raises(Unreadable, match="Mira, Kit.*“speaker” option"):
        read(table)
    for options in ({"speaker": "kit"}, {"own_names": ("Kit",)}):
        assert [line.role for line in read(table, **options).lines] == ["companion", "user"]


def test_conversations_of_nested_messages_stay_apart_and_prompts_are_left_out():
    prompt = {"role": "system", "content": "Be brief"}
    result = read(as_json([{"messages": [prompt, {"role": "user", "content": text}]} for text in ("A", "B")]))
    assert len({line.thread for line in result.lines}) == 2
    assert result.reasons == {"not_speech": 2}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('user,"Never closed', "cut off.*line 4"),
        ('user,"Open,\nassistant,"Next",\n', "line 4 is damaged: a quote"),
        ("user,Half", "cut off.*line 4"),
        ("user,One, two,2025-04-20\n", "Line 4 has more cells"),
        ("user,Hi,someday\n", "“someday” at line 4 is not a date"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(Unreadable, match=cause):
        read(TABLE + row)
