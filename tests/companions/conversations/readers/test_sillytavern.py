from zoneinfo import ZoneInfo

import pytest

from tests.export_samples import as_lines, read

HEADER = {"user_name": "unused", "character_name": "unused", "chat_metadata": {}}


def said(name, text, date="June 3, 2025 9:15pm", **more):
    return {"name": name, "is_user": name == "Kit", "send_date": date, "mes": text, **more}


def test_a_group_chat_needs_no_header_and_keeps_its_speakers():
    lines = read(as_lines(said("Mira", "Hi"), said("Kit", {"message": "Hey"}), said("Oz", "Yo"))).lines
    assert [(line.speaker, line.role) for line in lines] == [
        ("Mira", "companion"),
        ("Kit", "user"),
        ("Oz", "companion"),
    ]


def test_a_header_alone_is_an_empty_chat():
    result = read(as_lines(HEADER))
    assert (result.format, result.items) == ("sillytavern", [])


def test_hidden_lines_are_skipped_and_narration_is_an_action():
    result = read(as_lines(HEADER, said("Kit", "Hid", is_system=True), said("N", "Rain", extra={"type": "narrator"})))
    assert [(line.kind, line.text) for line in result.lines] == [("action", "Rain")]
    assert result.reasons == {"hidden": 1}


def test_identical_lines_stay_apart_and_a_branch_repeats_its_parents_ids():
    shared = [said("Mira", "Hi"), said("Kit", "ok"), said("Kit", "ok")]
    parent = read(as_lines(HEADER, *shared, said("Mira", "Left")))
    branch = read(as_lines({"chat_metadata": {"main_chat": "p"}}, *shared, said("Mira", "Right")))
    assert len(set(parent.ids)) == 4
    assert set(parent.ids) & set(branch.ids) == set(parent.ids[:3])


def test_local_times_follow_the_zone_but_ids_do_not():
    chat = as_lines(said("Kit", "Hi"))
    here, there = read(chat), read(chat, zone=ZoneInfo("Asia/Tokyo"))
    assert (here.lines[0].at.hour, there.lines[0].at.hour) == (21, 12)
    assert here.ids == there.ids


@pytest.mark.parametrize(
    ("mine", "theirs", "role_play"),
    [
        ("*draws a sword* Who goes there?", "Only me.", True),
        ('I lower my hood. "A room," I say.', "We have one.", True),
        ("—¿Quién vive? —pregunto.", "Nadie.", True),
        ("Je pousse la porte.", "« Entrez, voyageur. »", True),
        ("I open the gate.", "Mira steps back.", True),
        ("I open the gate.", "She steps back.", True),
        ("She left on Monday.", "That sounds hard.", False),
        ('I *really* liked "Dune".', "**Good** choice! Why?", False),
    ],
)
def test_role_play_is_told_from_talk(mine, theirs, role_play):
    lines = read(as_lines(HEADER, said("Kit", mine), said("Mira", theirs))).lines
    assert {line.thread.role_play for line in lines} == {role_play}


def test_a_scenario_makes_any_chat_role_play():
    assert read(as_lines({"chat_metadata": {"scenario": "A siege."}}, said("Kit", "Hi"))).lines[0].thread.role_play
