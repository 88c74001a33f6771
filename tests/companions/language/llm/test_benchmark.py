import json

import pytest

from benchmarks.extraction import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, encoder):
    def benchmark():
        row = {"text": "I love jazz", "kind": "fact", "facts": [{"key": "jazz", "category": "preference"}]}
        (tmp_path / "statements.jsonl").write_text(json.dumps(row))
        monkeypatch.setattr("sys.argv", ["extraction", "--llm", "--data", str(tmp_path)])
        main()
        return capsys.readouterr().out

    return benchmark


@pytest.mark.parametrize(("answer", "recall", "alone"), [({"facts": []}, "0.000", 2), ("No JSON here.", "1.000", 0)])
def test_the_benchmark_says_how_much_of_the_score_is_the_models(run, llm, monkeypatch, answer, recall, alone):
    for name, value in llm.environment.items():
        monkeypatch.setenv(name, value)
    llm.otherwise = answer
    printed = run()
    assert f"recall {recall}" in printed
    assert f"The LLM alone read {alone} of 2" in printed


def test_the_benchmark_names_the_settings_that_it_lacks(run):
    with pytest.raises(SystemExit, match="LLM_BASE_URL"):
        run()
