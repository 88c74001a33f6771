"""Memory Admin (embedded, over HTTP) beside mem0 OSS (infer=False, in process), on the same data in one run.

    python -m venv /tmp/mem0 && /tmp/mem0/bin/pip install mem0ai sentence-transformers
    python -m benchmarks.peers --mem0 /tmp/mem0/bin/python LOCOMO_FILE [LOCOMO_FILE ...]

The two take turns, history by history and in short runs of questions, so the machine's moods weigh on both. Linux only.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.recall import History, Question, locomo, records
from benchmarks.wire import Wire
from companions.language.encoder import DEFAULT_ENCODER, get_encoder
from tests.services import Server

TURN = 20
BATCH = 1000
SIZE_OF = """
import importlib.metadata as m, sys
wanted = [m.distribution(name) for name in sys.argv[1:]] or [d for d in m.distributions() if d.name != "pip"]
print(sum(file.size or 0 for d in wanted for file in d.files if file.suffix != ".pyc"))
"""


class Mem0:
    def __init__(self, python: str, folder: str) -> None:
        command = [python, "-P", str(Path(__file__).with_name("mem0_peer.py")), folder, DEFAULT_ENCODER]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, **command: Any) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(command), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def stop(self) -> None:
        self.process.communicate()


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action()
    return time.perf_counter() - started, result


def resident_megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def installed_megabytes(python: str, names: Sequence[str] = ()) -> float:
    return int(subprocess.check_output([python, "-P", "-c", SIZE_OF, *names])) / 2**20


def our_megabytes() -> float:
    """The locked run-time dependencies and our own files, since this environment has the test tools too."""
    from packaging.requirements import Requirement

    root = Path(__file__).parents[1]
    locked = map(Requirement, (root / "requirements.lock").read_text().splitlines())
    names = [one.name for one in locked if not one.marker or one.marker.evaluate()]
    folders = ("memory_admin", "collective", "companions", "templates", "static")
    own = sum(
        f.stat().st_size for name in folders for f in (root / name).rglob("*") if f.is_file() and f.suffix != ".pyc"
    )
    return installed_megabytes(sys.executable, names) + own / 2**20


def rows_of(history: History) -> list[dict[str, Any]]:
    return [
        {
            "id": line.id,
            "role": line.role,
            "text": line.text,
            "speaker": line.speaker,
            "at": line.at and line.at.isoformat(),
        }
        for line in history.lines
    ]


def post(wire: Wire, user: str, rows: list[dict[str, Any]], *, wait: bool) -> None:
    for start in range(0, len(rows), BATCH):
        body = {"conversation": "history", "companions": ["ada"], "messages": rows[start : start + BATCH]}
        wire.call("POST", f"/users/{user}/messages", body, wait=wait and start + BATCH >= len(rows))


def ask_both(wire: Wire, mem0: Mem0, user: str, questions: Sequence[Question], seen: dict[str, list[float]]) -> None:
    encoder = get_encoder()
    assert encoder
    for question in questions:
        answer = mem0.ask(user=user, query=question.text)
        seen["their search"].append(answer["seconds"])
        seen["their recall"].append(len(question.evidence.intersection(answer["found"])) / len(question.evidence))
    time.sleep(0.3)  # PyTorch's threads spin for a while after their work.
    wire.reconnect()
    for question in questions:
        now = question.now.isoformat()
        seconds, found = timed(partial(wire.call, "GET", f"/users/{user}/search", q=question.text, now=now))
        seen["search"].append(seconds)
        seen["recall"].append(len(question.evidence & {line["id"] for line in found["items"]}) / len(question.evidence))
    for question in questions:
        turn = {"companion": "ada", "conversation": "history", "text": question.text, "now": question.now.isoformat()}
        seen["context"].append(timed(partial(wire.call, "POST", f"/users/{user}/context", turn))[0])
    seen["floor"] += [timed(partial(encoder.encode, [question.text]))[0] for question in questions]


def measure(histories: Sequence[History], python: str, folder: str) -> dict[str, list[float]]:
    seen: dict[str, list[float]] = defaultdict(list)
    mem0 = Mem0(python, f"{folder}/mem0")
    mem0.ask(user="warm-up", query="Hello")
    with Server(folder) as server:
        key = server.run("createorg", "benchmark").split()[-1]
        wire = Wire(server.port, key)
        wire.call("PUT", "/companions/ada", {"name": "Ada", "kind": "companion"})
        post(wire, "warm-up", [{"role": "user", "text": "I love tea."}], wait=True)
        for number, history in enumerate(histories):
            rows, user = rows_of(history), f"person-{number}"
            seen["their lines"].append(len(rows) / mem0.ask(user=user, lines=rows)["seconds"])
            wire.reconnect()
            seen["processed"].append(len(rows) / timed(partial(post, wire, user, rows, wait=True))[0])
            for start in range(0, len(history.questions), TURN):
                ask_both(wire, mem0, user, history.questions[start : start + TURN], seen)
        seen["memory"], seen["their memory"] = ([resident_megabytes(one.process.pid)] for one in (server, mem0))

        def restart_ours() -> None:
            server.start()
            Wire(server.port, key).call("GET", "/users/person-0/search", q="What happened at the party?")

        for _ in range(3):
            server.kill()
            mem0.stop()
            seen["restart"].append(timed(restart_ours)[0])
            mem0 = Mem0(python, f"{folder}/mem0")
            seen["their restart"].append(
                timed(partial(mem0.ask, user="person-0", query="What happened at the party?"))[0]
            )
        mem0.stop()

        # Last, since it leaves the workers busy, as they would be.
        wire.reconnect()
        for number, history in enumerate([*histories] * 3):
            rows = rows_of(history)
            seen["accepted"].append(len(rows) / timed(partial(post, wire, f"again-{number}", rows, wait=False))[0])
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--mem0", required=True, metavar="PYTHON", help="the Python of mem0's environment")
    arguments = parser.parse_args()
    histories = [locomo(record) for path in arguments.paths for record in records(path)]
    with tempfile.TemporaryDirectory() as folder:
        seen = measure(histories, arguments.mem0, folder)
    p50 = {name: median(values) for name, values in seen.items()}
    table = [
        ("Search p50, ms", 1000 * p50["search"], 1000 * p50["their search"]),
        ("Whole context p50 (against its search), ms", 1000 * p50["context"], 1000 * p50["their search"]),
        ("Lines fully processed a second", p50["processed"], p50["their lines"]),
        ("Lines accepted a second, in batches", p50["accepted"], p50["their lines"]),
        ("Resident memory, MB", p50["memory"], p50["their memory"]),
        ("Restart to first answer, s", p50["restart"], p50["their restart"]),
        ("Installed size, MB", our_megabytes(), installed_megabytes(arguments.mem0)),
        ("Recall@10, %", 100 * mean(seen["recall"]), 100 * mean(seen["their recall"])),
    ]
    print(f"{sum(len(history.lines) for history in histories):,} lines, {len(seen['search']):,} questions")
    print("| | Memory Admin | mem0 | Ratio |\n|---|---|---|---|")
    for name, ours, theirs in table:
        print(f"| {name} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs:.2f} |")
    floor = p50["floor"]
    print(f"Encoding the query alone: {1000 * floor:.1f} ms.", end=" ")
    print(f"Search is {p50['search'] / floor:.1f} times that, and the context {p50['context'] / floor:.1f} times.")


if __name__ == "__main__":
    main()
