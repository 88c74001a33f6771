from django.utils import timezone

from memory_admin.transfer import importing
from tests.export_samples import exported, upload


def test_a_report_quotes_a_wrong_date_but_no_words_that_stand_in_its_place(me):
    for cell in ("I live in Tromsø", "2026-13-45 10:00"):
        assert b"line 2" in upload(me, f"role,text,at\nuser,Hi,{cell}\n").content
    export = exported(me).decode()
    assert "Troms" not in export and "2026-13-45 10:00" in export


def test_a_report_names_the_speakers_for_a_day(me):
    upload(me, "speaker,text\nZelda,Hi\nYorick,Hello\n")
    importing.tidy()
    assert b"Zelda, Yorick" in exported(me)
    me.person.imports.update(ended_at=timezone.now() - importing.KEPT_FOR_ANSWER)
    importing.tidy()
    assert b"Zelda" not in exported(me) and b"The speakers in the file" in exported(me)
