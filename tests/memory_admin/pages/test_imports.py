import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from companions.conversations.cast import put_companion
from memory_admin.transfer import uploads
from tests.browsing import assert_accessible, sign_in
from tests.export_samples import as_json, chatgpt
from tests.people import settle

HISTORY = as_json([chatgpt("c", "I live in Porto.", "Lovely!", "")])


@pytest.fixture(autouse=True)
def _own_data_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def send(client, content, **fields):
    return client.post(reverse("imports"), {"file": SimpleUploadedFile("chat", content), "companion": "lena", **fields})


def test_an_import_can_be_followed_and_stopped_without_javascript(client, owner):
    client.force_login(owner)
    report = send(client, HISTORY)["Location"]
    assert '<meta http-equiv="refresh"' in client.get(report).text
    stopped = client.post(f"{report}cancel/", follow=True).text
    assert "Cancelled" in stopped and "http-equiv" not in stopped


def test_a_refusal_is_shown_on_the_form_and_a_files_words_stay_text(client, owner):
    client.force_login(owner)
    refused = send(client, b"%PDF-1.4")
    assert refused.status_code == 422 and "PDF is not a supported format" in refused.text
    table = b"speaker,text\n<b>Kit</b>,Hi\n"
    report = send(client, table)["Location"]
    settle()
    assert '<button name="speaker" value="&lt;b&gt;Kit&lt;/b&gt;">&lt;b&gt;Kit' in client.get(report).text
    client.post(f"{report}answer/", {"speaker": "<b>Kit</b>"})
    settle()
    assert owner.messages.get().role == "user"


def test_pasted_memories_are_listed_linked_and_can_be_undone(client, owner):
    client.force_login(owner)
    report = client.post(reverse("imports"), {"pasted": "Is allergic to walnuts.\r\n", "companion": "lena"})["Location"]
    settle()
    link = f"{reverse('memory')}?import={owner.imports.get().uid}"
    assert f'<a href="{link}">1</a>' in client.get(reverse("imports")).text and link in client.get(report).text
    assert "walnuts" in client.get(link).text
    assert client.get(f"{report}undo/").context["memories"] == owner.memories.count() == 1
    assert "Undone" in client.post(f"{report}undo/", follow=True).text
    assert not owner.memories.exists()


def test_a_story_can_be_learnt_from_after_all(client, owner):
    client.force_login(owner)
    report = send(client, as_json([chatgpt("c", "I live in Porto.")]), fiction="true")["Location"]
    settle()
    assert "learn from it" in client.get(report).text
    assert "learn from it" not in client.post(f"{report}learn/", follow=True).text
    settle()
    assert owner.memories.count() == 1


def test_the_form_is_read_only_once_its_file_has_a_place_and_still_needs_its_token(owner, monkeypatch, tmp_path):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    client.get(reverse("imports"))
    assert send(client, HISTORY).status_code == 403
    monkeypatch.setattr(uploads, "MAX_UNDER_WAY", 0)
    refused = send(client, HISTORY, csrfmiddlewaretoken=client.cookies["csrftoken"].value)
    assert refused.status_code == 422 and "are under way" in refused.text
    assert not hasattr(refused.wsgi_request, "_files")
    assert not list(tmp_path.glob("imports/*/*"))


def test_reports_and_downloads_are_their_owners_alone(client, owner, admin, stranger):
    client.force_login(owner)
    report = send(client, HISTORY)["Location"]
    settle()
    assert len(json.loads(b"".join(client.get(reverse("export")).streaming_content))["messages"]) == 2
    for other in (admin, stranger):
        client.force_login(other)
        assert client.get(report).status_code == 404
        assert {client.post(f"{report}{step}/").status_code for step in ("cancel", "answer", "learn", "undo")} == {404}
    client.logout()
    assert client.get(reverse("export")).status_code == 302


def test_the_report_follows_the_import_live(page, live_server, owner):
    sign_in(page, live_server, owner)
    page.goto(live_server.url + reverse("imports"))
    assert_accessible(page)
    for companion, warned in (("doc", True), ("lena", False)):
        page.get_by_label("File it under").select_option(companion)
        assert page.get_by_text("Nothing is learnt").is_visible() == warned
    page.get_by_label("File", exact=True).set_input_files({"name": "c.json", "mimeType": "", "buffer": HISTORY})
    page.get_by_role("button", name="Start the import").click()
    page.wait_for_selector("progress")
    settle()
    page.wait_for_selector(".badge.success")
    assert page.get_by_role("row", name="No text").inner_text().split() == ["No", "text", "1"]
    assert_accessible(page)


def test_a_companion_whose_slug_means_the_persons_own_is_not_offered(client, owner, me):
    me.call("PUT", "/companions/max", {"name": "My Max"})
    put_companion(owner.organization_id, "max", name="Max at work", kind="agent")
    client.force_login(owner)
    page = client.get(reverse("imports")).text
    assert "My Max" in page and "Max at work" not in page
