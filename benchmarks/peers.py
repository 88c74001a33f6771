"""Memory Admin (embedded, over HTTP) beside mem0 OSS (infer=False, in process), on the same data in one run.

    python -m benchmarks.peers --mem0 PYTHON --installed PYTHON FILE [FILE ...] [--extras none] [--lines N]

docs/benchmarks.md says how to make the two environments, and benchmarks/histories.py which files can be read.
The two take turns, history by history and in short runs of questions, so the machine's moods weigh on both. Linux only.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.histories import History, Question, histories, rows_of
from benchmarks.machine import processor
from benchmarks.wire import Wire
from companions.language.encoder import DEFAULT_ENCODER, get_encoder
from tests.services import Server

TURN = 20
BATCH = 1000
RESTARTS = 3
SITE_PACKAGES = "import sysconfig; print(sysconfig.get_path('purelib'))"


class Mem0:
    def __init__(self, python: str, folder: str, extras: str) -> None:
        command = [python, "-P", str(Path(__file__).with_name("mem0_peer.py")), folder, DEFAULT_ENCODER, extras]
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


def installed_megabytes(python: str) -> float:
    """All that is in an environment, with the bytecode that pip compiles, and with no models."""
    folder = Path(subprocess.check_output([python, "-I", "-c", SITE_PACKAGES], text=True).strip())
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 2**20


def shortened(history: History, most: int | None) -> History:
    """Its first lines, and the questions that they answer."""
    ids = {line.id for line in history.lines[:most]}
    return replace(history, lines=history.lines[:most], questions=[q for q in history.questions if q.evidence <= ids])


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


def measure(chats: Sequence[History], start_mem0: Callable[[], Mem0], folder: str) -> dict[str, list[float]]:
    seen: dict[str, list[float]] = defaultdict(list)
    mem0 = start_mem0()
    mem0.ask(user="warm-up", query="Hello", lines=[{"id": "1", "speaker": None, "text": "I love tea."}])
    with Server(folder) as server:
        key = server.run("createorg", "benchmark").split()[-1]
        wire = Wire(server.port, key)
        wire.call("PUT", "/companions/ada", {"name": "Ada", "kind": "companion"})
        post(wire, "warm-up", [{"role": "user", "text": "I love tea."}], wait=True)
        for number, history in enumerate(chats):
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

        for _ in range(RESTARTS):
            server.kill()
            mem0.stop()
            seen["restart"].append(timed(restart_ours)[0])
            mem0 = start_mem0()
            seen["their restart"].append(
                timed(partial(mem0.ask, user="person-0", query="What happened at the party?"))[0]
            )
        mem0.stop()

        # Last, since it leaves the workers busy, as they would be.
        wire.reconnect()
        for number, history in enumerate([*chats] * 3):
            rows = rows_of(history)
            seen["accepted"].append(len(rows) / timed(partial(post, wire, f"again-{number}", rows, wait=False))[0])
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--mem0", required=True, metavar="PYTHON", help="the Python of mem0's environment")
    parser.add_argument("--installed", required=True, metavar="PYTHON", help="that of a plain install of ours")
    parser.add_argument("--extras", choices=["keywords", "none"], default="keywords", help="mem0's")
    parser.add_argument("--lines", type=int, help="take only this many of each chat")
    arguments = parser.parse_args()
    chats = [shortened(history, arguments.lines) for path in arguments.paths for history in histories(path)]
    with tempfile.TemporaryDirectory() as folder:
        seen = measure(chats, partial(Mem0, arguments.mem0, f"{folder}/mem0", arguments.extras), folder)
    p50 = {name: median(values) for name, values in seen.items()}
    table = [
        ("Search p50, ms", 1000 * p50["search"], 1000 * p50["their search"]),
        ("Whole context p50 (against its search), ms", 1000 * p50["context"], 1000 * p50["their search"]),
        ("Lines fully processed a second", p50["processed"], p50["their lines"]),
        ("Lines accepted a second, in batches", p50["accepted"], p50["their lines"]),
        ("Resident memory, MB", p50["memory"], p50["their memory"]),
        ("Restart to first answer, s", p50["restart"], p50["their restart"]),
        ("Installed size, MB", installed_megabytes(arguments.installed), installed_megabytes(arguments.mem0)),
        ("Recall@10, %", 100 * mean(seen["recall"]), 100 * mean(seen["their recall"])),
    ]
    print(f"{processor()}. mem0's extras: {arguments.extras}.")
    print(f"{sum(len(history.lines) for history in chats):,} lines, {len(seen['search']):,} questions")
    print("| | Memory Admin | mem0 | Ratio |\n|---|---|---|---|")
    for name, ours, theirs in table:
        print(f"| {name} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs:.2f} |")
    floor = p50["floor"]
    print(f"Encoding the query alone: {1000 * floor:.1f} ms.", end=" ")
    print(f"Search is {p50['search'] / floor:.1f} times that, and the context {p50['context'] / floor:.1f} times.")


if __name__ == "__main__":
    main()
