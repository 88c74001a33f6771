"""Telegram and WhatsApp, where the person is one speaker among others."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.conversations.readers.problems import Question, Unreadable
from tests.export_samples import START, as_json, read, zipped

EVENING = datetime(2025, 4, 20, 21, 5, tzinfo=UTC)


def sent(number, name, text, **more):
    head = {"id": number, "type": "message", "date": "2020-01-01T00:00:00", "date_unixtime": str(START + number)}
    return {**head, "from": name, "from_id": f"user-{name}", "text": text, **more}


def telegram(*messages, key=7):
    return {"name": "Oz", "type": "personal_chat", "id": key, "messages": messages}


def evidence(result):
    return [line.text for line in result.lines if (line.role, line.kind) == ("user", "utterance")]


@pytest.mark.parametrize("large", [False, True])
def test_of_a_telegram_account_only_the_chosen_speakers_own_words_are_evidence(large, request):
    if large:
        request.getfixturevalue("small_records")
    first = telegram(
        {"id": 1, "type": "service", "actor": "Kit", "actor_id": "user-Kit", "action": "phone_call", "text": ""},
        sent(2, "Kit", ["I ", {"type": "italic", "text": "row"}, "."]),
        sent(3, "Oz", "I sail."),
        sent(4, "Kit", "I fly.", forwarded_from=None),
        sent(5, "Kit", "", photo="photos/1.jpg"),
    )
    second = telegram(sent(2, "Kit", [{"type": "blockquote", "text": "I dive.\nDeep."}, "Do you?"]), key=8)
    account = {"about": "", "contacts": {"list": []}, "chats": {"list": [first]}, "left_chats": {"list": [second]}}
    result = read(as_json(account), speaker="kit")
    assert (result.format, evidence(result)) == ("telegram", ["I row.", "> I dive.\n> Deep.\nDo you?"])
    assert (len(set(result.ids)), result.reasons) == (4, {"app_notice": 1, "empty": 1})
    assert result.lines[0].at.timestamp() == START + 2
    assert read(as_json(first), own_names=("Kit",)).lines == result.lines[:3]


def test_namesakes_on_telegram_are_told_apart():
    chat = as_json(telegram(sent(1, "Kit", "Mine"), sent(2, "Kit", "Theirs", from_id="user9")))
    with pytest.raises(Question) as asked:
        read(chat, speaker="Kit")
    assert asked.value.choices == ["Kit (user-Kit)", "Kit (user9)"]
    assert evidence(read(chat, speaker="Kit (user-Kit)")) == ["Mine"]


@pytest.mark.parametrize(
    "stamp",
    [
        "20/04/2025, 21:05 - {}: ",
        "4/20/25, 9:05\u202fPM - {}: ",
        "20/04/25, 9:05 in the evening - {}: ",
        "20/4/25 21:05 - {}: ",
        "20/4/2025, 9:05\xa0p.\xa0m. - {}: ",
        "20/4/25, 9:05 de la noche - {}: ",
        "20/04/2025 à 21:05 - {}\xa0: ",
        "2025-04-20, 21 h 05 - {} : ",
        "20.04.25, 21.05 – {}: ",
        "[20/04/2025, 21:05:00] {}: ",
        "\u200e[4/20/25, 9:05:00\u202fPM] {}: ",
        "[20/4/25, 9:05:00 p.m.] ~\u202f{}: ",
        "[20/04/2025 21:05:00] \u202a{}\u202c\xa0: ",
        "[2025-04-20 21 h 05 min 00 s] {}: ",
        "[21:05, 20/04/2025] {}: ",
    ],
)
def test_whatsapp_is_the_same_chat_from_any_phone_in_any_language(stamp):
    def chat(stamp):
        return f"{stamp.format('Zoé')}Note: I row.\n\nOften.\n{stamp.format('Oz')}ok\n{stamp.format('Oz')}ok\n"

    result = read(chat(stamp), speaker="zoe")
    assert [(line.role, line.speaker, line.text, line.at) for line in result.lines] == [
        ("user", "Zoé", "Note: I row.\n\nOften.", EVENING),
        *[("companion", "Oz", "ok", EVENING)] * 2,
    ]
    assert (result.format, result.ids) == ("whatsapp", read(chat("20/04/2025, 21:05 - {}: "), speaker="Zoé").ids)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Messages and calls are end-to-end encrypted. Tap to learn more.", None),
        ('Kit changed the subject to "Trip: May"', None),
        ("Kit a modifié le sujet en « Voyage : mai »", None),
        ("Kit: \u200eKit created this group", None),
        ("Kit: <Media omitted>", None),
        ("Kit: <Multimedia omitido>", None),
        ("Kit: <Médias omis>\nMon bateau", "Mon bateau"),
        ("Kit: <Medien ausgeschlossen>", None),
        ("Kit: imagen omitida", None),
        ("Kit: My boat \u200eimage omitted", "My boat"),
        ("Kit: plan.pdf • \u200e3 pages \u200edocument omitted", None),
        ("Kit: \u200e< pièce jointe\xa0: 0004-PHOTO.jpg >", None),
        ("Kit: \u200eIMG-1-WA1.jpg (archivo adjunto)\nMi barco", "Mi barco"),
        ("Kit: Ce message a été supprimé.", None),
        ("Kit: POLL:\nI am a pilot\nOPTION: yes (1 vote)", None),
        ("Kit: A las 7 \u200e<Se editó este mensaje.>", "A las 7"),
        ("Kit: They left the image omitted", "They left the image omitted"),
        ("Kit: <3", "<3"),
        ("Kit: See\n[20/04/2025, 20:00:00] Oz: Hi", "See\n[20/04/2025, 20:00:00] Oz: Hi"),
    ],
)
def test_what_whatsapp_writes_itself_is_nobodys_message(written, kept):
    result = read(f"20/04/2025, 21:04 - Kit: Hi\n20/04/2025, 21:05 - {written}\n", speaker="Kit")
    assert evidence(result) == ["Hi", kept][: 2 if kept else 1]
    assert len(result.lines) + sum(result.reasons.values()) == 2


@given(st.lists(st.text("ab :-[]/1\n", min_size=1).map(lambda text: f"x{text}x"), min_size=1))
def test_any_text_comes_through_whatsapp_whole(texts):
    assert read("".join(f"20/04/2025, 21:05 - Kit: {text}\n" for text in texts), speaker="Kit").texts == texts


def test_whatsapp_asks_for_what_it_cannot_tell():
    chat = "01/02/2025, 12:05 am - Oz: Hi\n01/02/2025, 12:06 am - Kit: Hi\n01/02/2025, 12:07 am - Kit: Again\n"
    for options, choices in (({}, ["Kit", "Oz"]), ({"speaker": "Kat"}, ["Kit", "Oz"]), ({"speaker": "Kit"}, None)):
        with pytest.raises(Question) as asked:
            read(chat, **options)
        assert asked.value.choices == (choices or ["day-first", "month-first"])
    assert read(chat + "01/13/2025, 1:00 pm - Oz: Bye", speaker="Kit").lines[0].at == datetime(
        2025, 1, 2, 0, 5, tzinfo=UTC
    )
    with pytest.raises(Unreadable, match="line 4 is not a date"):
        read(chat + "31/31/2025, 1:00 pm - Oz: Bye", speaker="Kit", date_order="day-first")


def test_a_zip_of_chats_may_hold_one_in_which_the_person_never_wrote():
    chats = {f"{name}.zip": zipped({"_chat.txt": f"[20/04/2025, 21:05:00] {name}: I row."}) for name in ("Kit", "Oz")}
    result = read(zipped(chats), speaker="Kit")
    assert ([line.role for line in result.lines], result.reasons) == (["user", "companion"], {"speaker_absent": 1})


def test_a_diary_with_dates_is_no_chat():
    assert read("20/04/2025, 21:05 - Rowed to the lock\n21/04/2025, 08:00 - Sore arms\n").format == "document"
