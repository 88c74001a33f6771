from companions.language.concepts import kind_of as kind_of
