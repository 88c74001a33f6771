"""Tell whether a text gives away a password, a key, or a card or account number.

A secret shows either by its shape, or by a word that announces it with a value close by. Every repetition in
the patterns is bounded or anchored at the start of a token, so the time is linear in the text.

Each language's secrets.toml has verbose patterns, without accents. Whatever follows a word of `always` and one of
`gives_value` ("password is") is the secret, unless a word of `not_a_secret` comes next ("password manager"). The words
of `sometimes` have innocent senses, so they count only beside something that looks like a code. `after_a_number` is
what makes digits a date or a time instead.
"""

import re

from companions.language.characters import fold
from companions.language.words import tables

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


def _any_language(name: str) -> str:
    return "|".join(table[name] for table in tables("secrets").values() if name in table)


_ANNOUNCER = re.compile(
    rf"(?<![a-z])(?:(?P<always>{_any_language('always')})|{_any_language('sometimes')})(?![a-z])", re.VERBOSE
)
_GIVES_VALUE = re.compile(
    rf"""(?!\ (?:{_any_language("not_a_secret")})\b)
        [^.!?\n]{{0,45}}?(?:[:=]|'s\b|\b(?:{_any_language("gives_value")})\b)\s{{0,3}}\S""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\s,;:=\"'()«»“”]+")
_NOT_A_CODE = re.compile(
    rf"(?:19|20)\d\d|\d{{1,4}}(?:{_any_language('after_a_number')}|h\d{{0,2}}|s|k|km|kg|gb|mb|ghz)|[$€£].*|2fa"
)
_REACH = 70
_LONGEST_BARE = 4


def holds_secret(text: str) -> bool:
    """True if the text seems to hold a password, PIN, key, token, or card or account number."""
    if _SHAPES.search(text):
        return True
    if any(_passes_luhn(run) for run in _DIGIT_RUN.findall(text)):
        return True
    if any(_is_random(token) for token in _LONG_TOKEN.findall(text)):
        return True
    plain = fold(text).encode("ascii", "ignore").decode()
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


def is_bare_code(text: str) -> bool:
    """A code and little else. It may answer a request for a secret."""
    words = text.split(maxsplit=_LONGEST_BARE)
    return len(words) <= _LONGEST_BARE and any(map(looks_like_code, words))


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
