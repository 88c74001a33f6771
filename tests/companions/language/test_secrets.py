import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.secrets import holds_secret

SECRETS = [
    "my password is purple monkey dishwasher",
    "the password for the shared drive: Tr0ub4dor",
    "I changed my passcode to sunflower",
    "hunter22 is my password",
    "bank pin 4821",
    "my PIN's 1987",
    "I sign in with Marmot#77",
    "the garage code is 5512",
    "the safe combination is 12-34-56",
    "OPENAI_API_KEY=sk-notarealkey000111",
    "use ghp_" + "a1" * 10,
    "postgres://app:s3cret@db.example/app",
    "-----BEGIN OPENSSH PRIVATE KEY-----",
    "card 4111 1111 1111 1111",
    "4111111111111111",
    "send it to GB29 NWBK 6016 1331 9268 19",
    "here: 9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c",
    "mi contraseña es gatoverde",
    "la contrasena del correo es Luna2020",
    "el pin de la tarjeta es 7731",
    "mi clave es patata",
    "el código de la alarma es 9090",
    "mon mot de passe c’est chaussette",
    "mdp: Soleil99",
    "le digicode est 45A12",
    "le code de ma carte bleue c'est 2580",
]
INNOCENT = [
    "I use a password manager",
    "I forgot my password again",
    "A password manager is a good idea",
    "I collect enamel pin badges",
    "My secret is that I love karaoke",
    "I was born in 1987 and earn 52000 a year",
    "call me on +44 7700 900123",
    "I log in at 9am every day",
    "see https://example.com/articles/how-to-bake-sourdough-bread-at-home-2024",
    "la clave es practicar todos los días",
    "mon code postal est 69003",
    "j'écris du code depuis 2015",
    "I use sk-learn at work",
    "",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_recognised(text):
    assert holds_secret(text)


@pytest.mark.parametrize("text", INNOCENT)
def test_talk_about_secrets_and_plain_numbers_are_not_secrets(text):
    assert not holds_secret(text)


@given(st.text(), st.sampled_from(SECRETS), st.text())
def test_surrounding_text_does_not_hide_a_secret(before, secret, after):
    assert holds_secret(f"{before} \n {secret} \n {after}")
