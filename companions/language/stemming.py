"""One stemmer for every language, so that a word's stem never depends on its sentence.

Guessing the language first would part a one-word query from the lines that hold the word. So every word goes
through Snowball's English stemmer, and then loses one ending of another language if enough of a root is left.
"""

import threading

import Stemmer

from companions.language.lexicon import LEXICONS

_MIN_ROOT = 4
_VOWELS = "aeiouy"
_local = threading.local()


def _english(word: str) -> str:
    # A Snowball stemmer is not thread-safe, and its own cache would keep people's words.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return _local.stemmer.stemWord(word)


_IRREGULAR = {
    form: base
    for lexicon in LEXICONS.values()
    for base, forms in (group.split(":") for group in lexicon.irregular.split())
    for form in forms.split(",")
}
_ENDINGS = frozenset(ending for lexicon in LEXICONS.values() for ending in lexicon.endings.split())
_LONGEST_ENDING = max(map(len, _ENDINGS))
_SHORT_ROOTS = frozenset(root for lexicon in LEXICONS.values() for root in lexicon.short_roots.split())
_WHOLE = frozenset(_english(word) for lexicon in LEXICONS.values() for word in lexicon.whole_words.split())


def stem_of(folded: str) -> str:
    """The stem of one word, given in lower case and without accents."""
    if not (folded.isascii() and folded.isalpha()):
        return folded
    word = _IRREGULAR.get(folded, folded)
    stem = _english(word[:-1] if word.endswith("eaux") else word)
    if stem in _WHOLE:
        return stem
    root = _without_ending(stem)
    return root[:-1] if len(root) > 5 and root.endswith("ll") else root


def _without_ending(stem: str) -> str:
    for size in range(min(_LONGEST_ENDING, len(stem) - 3), 0, -1):
        root = stem[:-size]
        if stem[-size:] in _ENDINGS and (len(root) >= _MIN_ROOT or root in _SHORT_ROOTS):
            return root
    if stem.endswith("e"):
        # English keeps the -e that tells "plane" from "plan"; any other is an inflection ("mangée", "vive").
        root = stem[:-1]
        if root in _SHORT_ROOTS or (len(root) >= _MIN_ROOT and root[-2] not in _VOWELS):
            return root
    return stem
