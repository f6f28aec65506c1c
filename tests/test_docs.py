import re
from pathlib import Path

import pytest

PAGES = "".join(path.read_text() for path in sorted(Path(__file__).parents[1].glob("docs/*.md")))
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGES, re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs_and_prints(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    printed = capsys.readouterr().out
    assert printed.count("\n") == example.count("print(")
    assert "nan" not in printed
