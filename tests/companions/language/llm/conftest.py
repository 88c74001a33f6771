import pytest

from companions.language.llm import Model, configured


@pytest.fixture
def waits():
    return []


@pytest.fixture
def troubles():
    return []


@pytest.fixture
def model(llm, settings, monkeypatch, waits, troubles):
    """It notes its pauses instead of sleeping through them."""
    from companions.language.llm import asking

    monkeypatch.setattr(asking, "sleep", waits.append)
    return Model(configured(settings), on_trouble=lambda trouble: troubles.append(trouble.kind))
