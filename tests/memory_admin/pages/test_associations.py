import pytest

from companions.associations.models import Declaration

PAGE = "/settings/associations/"


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def workshop(me):
    texts = ["engine rust", *["rain coat"] * 330, "engine cylinder", "piano melody", "engine piano"]
    lines = [{"role": "user", "text": text} for text in texts]
    me.call("POST", "/messages", {"conversation": "c", "companions": ["sofia"], "messages": lines})


def test_observed_links_are_solid_inferred_ones_dashed_and_dormant_ones_listed(signed_in, workshop):
    html = signed_in.get(PAGE, {"companion": "sofia", "term": "engine", "other": "melody"}).text
    picture = html[html.index("<svg") : html.index("</svg>")]
    assert (picture.count('<line class="observed'), picture.count('<line class="inferred')) == (2, 1)
    assert "rust" not in picture and "333 messages ago" in html and "Inferred (0.50)" in html
    assert "style=" not in html


def test_the_page_opens_on_the_companion_last_talked_to_and_offers_no_psychologist(signed_in, workshop):
    html = signed_in.get(PAGE).text
    assert '<option value="sofia" selected>' in html and "Linked with “rain”" in html and 'value="doc"' not in html


def test_an_unknown_word_is_shown_as_text(signed_in):
    html = signed_in.get(PAGE, {"companion": "lena", "term": "<b>zeppelin"}).text
    assert "links nothing with “&lt;b&gt;zeppelin”" in html and "<b>zeppelin" not in html


def test_someone_else_sees_only_their_own(client, admin, workshop):
    assert client.get(PAGE).status_code == 302
    client.force_login(admin)
    assert "Nothing yet" in client.get(PAGE, {"companion": "sofia"}).text


def test_a_synonym_is_declared_and_deleted_by_its_owner_only(signed_in, owner, teammate):
    form = {"kind": "synonym", "term": "velo", "other": "bicycle"}
    assert "“velo” means “bicycle”" in signed_in.post(f"{PAGE}?companion=lena", form, follow=True).text
    delete = f"{PAGE}lena/{Declaration.objects.get().pk}/delete/"
    for person, status, left in ((teammate, 404, 1), (owner, 302, 0)):
        signed_in.force_login(person)
        assert (signed_in.post(delete).status_code, Declaration.objects.count()) == (status, left)


def test_a_refused_declaration_says_why_and_keeps_what_was_typed(signed_in):
    response = signed_in.post(f"{PAGE}?companion=lena", {"kind": "relation", "term": "green tea", "other": "calm"})
    assert response.status_code == 422 and "Give one word" in response.text and 'value="green tea"' in response.text
