"""Tell whether a text gives away a password, a key, or a card or account number.

A secret shows either by its shape, or by a word that announces it with a value close by. Every repetition in
the patterns is bounded or anchored at the start of a token, so the time is linear in the text.
"""

import re
import unicodedata

_SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY
    | (?<![\w-])(?:
          (?:sk|pk|rk)[-_](?:live[-_]|test[-_]|proj-|ant-)?(?=[\w-]{0,60}[0-9A-Z])[\w-]{8}
        | (?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|whsec_|shpat_|dop_v1_)[\w-]{8}
        | (?:AKIA|ASIA)[0-9A-Z]{12} | AIza[\w-]{20} | eyJ[\w-]{8,600}\.[\w-]{8}
        | [Bb]earer\ (?=[\w.-]{0,60}\d)[\w.-]{12}
        | \d{3}-\d\d-\d{4}(?![\w-])
        | \d{4}(?:[ -]\d{4}){3}(?!\d) | 3\d{3}[ -]\d{6}[ -]\d{5}
        | [A-Z]{2}\d\d(?:\ ?[A-Z0-9]{4})(?:\ ?\d{4}){2}
      )
    | ://[^\s/:@]{1,64}:[^\s/@]{1,128}@
    """,
    re.VERBOSE,
)
_DIGIT_RUN = re.compile(r"(?<![\w.,/=-])[2-6]\d{12,18}(?!\w)")
_LONG_TOKEN = re.compile(r"(?<![^\s\"'=:(])[A-Za-z0-9_+-]{24,}")

# Whatever follows "<word> is" is the secret, even plain words.
_ALWAYS = r"""
    pass(?:word|wd|phrase|code|key)s? | pass\ word | pwd? | (?:api|secret|private|access|licen[cs]e|ssh)[ _-]?keys?
  | (?:seed|recovery|secret)\ (?:phrase|words) | security\ (?:answer|question) | client[ _]secret
  | (?:access|auth|api|bearer|refresh)[ _-]token | maiden\ name
  | contrasen[ay]s? | contrasenias? | (?:mi|nuestra)\ clave | clave\ (?:secreta|privada|api|wi-?fi)
  | clave\ del?\ (?:mi|la\ api|la\ tarjeta|acceso|wi-?fi|banco|correo|cajero|router)
  | frase\ (?:semilla|secreta|de\ recuperacion) | (?:pregunta|respuesta)\ (?:secreta|de\ seguridad)
  | mots?\ de\ passe | mdp | cle\ (?:d'?\ ?)?(?:api|acces|secrete|privee|wi-?fi|ssh) | code\ (?:secret|confidentiel)
  | phrase\ (?:secrete|de\ recuperation|de\ passe) | (?:question|reponse)\ (?:secrete|de\ securite)
"""
# These have innocent senses, so they count only beside something that looks like a code.
_SOMETIMES = r"""
    pin | nip | puk | cvv2? | cvc | otp | 2fa | iban | ssn | token | secret | login | credentials | combination | combo
  | (?:log|logs|logged|sign|signs)[ -]?(?:in|on|into) | unlocks? | key\ is | wi-?fi | pass\ is
  | (?:door|gate|alarm|safe|lock|access|security|verification|backup|recovery|entry|garage|sort|phone|my)\ code
  | code\ (?:to|for)\ (?:my|the|our) | (?:card|account|routing|passport|security|insurance)\ (?:number|no)
  | (?:credit|debit|bank)\ card\ is | my\ (?:visa|mastercard|amex|card)\ is
  | clave | contra\ es | credenciales | combinacion | inicio\ sesion | (?:entro|accedo|ingreso|me\ logueo)\ con | clabe
  | cbu | codigo\ (?:del?|para|secreto) | mi\ codigo | numero\ de\ (?:mi\ |la\ )?(?:tarjeta|cuenta|pasaporte)
  | (?:mi\ )?tarjeta\ es | seguridad\ social | dni | desbloque[ao]
  | digicode | identifiants? | jeton | cryptogramme | combinaison | connecte | rib | deverrouille
  | code\ (?:de\ (?:la|ma|mon|l|carte|securite)|du|d'\w{2,12}|pin|cb) | mon\ code(?!\ postal)
  | numero\ de\ (?:ma\ |mon\ )?(?:carte|compte|secu\w{0,4}|passeport) | assurance\ sociale | ma\ carte\ (?:c')?est
"""
_ANNOUNCER = re.compile(rf"(?<![a-z])(?:(?P<always>{_ALWAYS})|{_SOMETIMES})(?![a-z])", re.VERBOSE)
_GIVES_VALUE = re.compile(
    r"""(?!\ (?:managers?|resets?|polic\w+|fields?|hash\w*|strength|protect\w+)\b)
        [^.!?\n]{0,45}?(?:[:=]|'s\b|\b(?:is|are|was|to|es|son|era|sera|por|est|cest|sont|etait)\b)\s{0,3}\S""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\s,;:=\"'()«»“”]+")
_NOT_A_CODE = re.compile(r"(?:19|20)\d\d|\d{1,4}(?:st|nd|rd|th|am|pm|h\d{0,2}|s|k|km|kg|gb|mb|ghz|eme|er)|[$€£].*|2fa")
_REACH = 70


def holds_secret(text: str) -> bool:
    """True if the text seems to hold a password, PIN, key, token, or card or account number."""
    if _SHAPES.search(text):
        return True
    if any(_passes_luhn(run) for run in _DIGIT_RUN.findall(text)):
        return True
    if any(_is_random(token) for token in _LONG_TOKEN.findall(text)):
        return True
    plain = unicodedata.normalize("NFKD", text.replace("’", "'")).encode("ascii", "ignore").decode().lower()
    for match in _ANNOUNCER.finditer(plain):
        after = plain[match.end() : match.end() + _REACH]
        if match["always"] and _GIVES_VALUE.match(after):
            return True
        near = f"{plain[max(0, match.start() - 30) : match.start()]} {after}"
        short = match[0] in ("pin", "nip", "puk") or "cod" in match[0]
        if any(looks_like_code(word, years_too=short) for word in _WORD.findall(near)):
            return True
        if re.search(r"\b\d{1,2}(?:[ -]\d{1,2}){2}", after):
            return True
    return False


def looks_like_code(word: str, *, years_too: bool = False) -> bool:
    """True for a run of three digits or more, or a longish mix of letters with digits or symbols."""
    word = word.strip(".!?")
    if word.isdigit():
        return len(word) >= 3 and (years_too or not _NOT_A_CODE.fullmatch(word))
    if len(word) < 5 or _NOT_A_CODE.fullmatch(word):
        return False
    return any(c.isdigit() or c in "#$%&*!" for c in word)


def _is_random(token: str) -> bool:
    """Generated keys switch between letters and digits far more often than names and slugs do."""
    switches = sum(a.isdigit() != b.isdigit() for a, b in zip(token, token[1:200], strict=False) if (a + b).isalnum())
    return switches >= 6


def _passes_luhn(digits: str) -> bool:
    values = [int(digit) for digit in reversed(digits)]
    return (sum(values[::2]) + sum(sum(divmod(2 * value, 10)) for value in values[1::2])) % 10 == 0
