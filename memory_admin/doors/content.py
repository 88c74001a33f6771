from companions.language.llm.content import text_of as text_of
