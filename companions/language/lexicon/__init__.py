"""What `terms` knows about each language. One file a language; all words are written without accents."""

from companions.language.lexicon import en, es, fr
from companions.language.lexicon.shape import Lexicon

LEXICONS: dict[str, Lexicon] = {"en": en.LEXICON, "es": es.LEXICON, "fr": fr.LEXICON}
