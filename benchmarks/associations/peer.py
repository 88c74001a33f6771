"""la-caja, in a Python of its own."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.associations.histories import stems_of
from companions.associations.graph import Heard


def run_la_caja(
    python: Path, lines: list[Heard], *, cues: Iterable[str] = (), consolidate_every: int = 0, durable: bool = False
) -> dict[str, Any]:
    job = {
        "lines": [stems_of(line) for line in lines],
        "cues": sorted(cues),
        "consolidate_every": consolidate_every,
        "durable": durable,
    }
    done = subprocess.run(
        [python, Path(__file__).with_name("la_caja_side.py")],
        input=json.dumps(job),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        env=os.environ | {"PYTHONHASHSEED": "0"},  # it breaks ties by the order of a set
    )
    return json.loads(done.stdout)
