"""How much memory a large import adds, and how much it slows down live chat.

    python -m benchmarks.imports [--megabytes 500] [--one-conversation]

A generated ChatGPT export is spooled, read and stored, then exported again. Indexing and learning, which are the same
as for any other line, are left out; so the import has the database as often as it can, the worst case for chat.
"""

import argparse
import json
import os
import random
import resource
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator

TURNS = 40
START = 1_700_000_000


def chatgpt_export(megabytes: int, *, one_conversation: bool) -> Iterator[bytes]:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdeéfghiklmnoprstu", k=chance.randint(2, 9))) for _ in range(5000)]
    prose = " ".join(chance.choices([*words, "🙂"], k=200_000))
    size = number = 0
    while size < megabytes * 10**6:
        opens = number == 0 or (number % TURNS == 0 and not one_conversation)
        head = {"id": f"c{number}", "title": words[number % 5000], "create_time": START + number * 60}
        offset, length = chance.randrange(len(prose) - 7000), chance.randint(200, 7000 if number % 2 else 600)
        message = {
            "author": {"role": "assistant" if number % 2 else "user", "name": None, "metadata": {}},
            "create_time": START + number * 60,
            "content": {"content_type": "text", "parts": [prose[offset : offset + length]]},
            "status": "finished_successfully",
            "recipient": "all",
        }
        node = {"parent": None if opens else f"{number - 1:036}", "children": [], "message": message}
        before = ("}}," if number else "[") + json.dumps(head)[:-1] + ',"mapping":{' if opens else ","
        chunk = f'{before}"{number:036}":{json.dumps(node)}'.encode()
        size, number = size + len(chunk), number + 1
        yield chunk
    yield b"}}]"


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6


def measure(megabytes: int, *, one_conversation: bool) -> None:
    from companions.accounts.people import find_person
    from companions.conversations.cast import put_companion
    from companions.conversations.log import Line
    from memory_admin.actions.messages import receive
    from memory_admin.actions.organizations import create_organization
    from memory_admin.management.startup import migrate
    from memory_admin.transfer import importing, uploads
    from memory_admin.transfer.exporting import export_chunks

    migrate()
    organization = create_organization(f"benchmark-{os.getpid()}")
    companion = put_companion(organization.pk, "lena", name="Lena", kind="companion")
    mover, talker = (find_person(organization.pk, name, create=True) for name in ("mover", "talker"))

    def chat(seconds: list[float], stop: threading.Event) -> None:
        while not stop.wait(0.1):
            began = time.perf_counter()
            receive(talker, conversation="live", cast=[companion], lines=[Line(role="user", text="Hello!")])
            seconds.append(time.perf_counter() - began)

    idle: list[float] = []
    threading.Timer(5, (rested := threading.Event()).set).start()
    chat(idle, rested)

    before, began = peak_megabytes(), time.process_time()
    chunks = chatgpt_export(megabytes, one_conversation=one_conversation)
    job, _ = uploads.start(mover, chunks, companion=companion, choices=uploads.Choices())
    busy: list[float] = []
    talking = threading.Thread(target=chat, args=[busy, done := threading.Event()], daemon=True)
    talking.start()
    while importing.advance(mover):
        pass
    done.set()
    talking.join()
    job.refresh_from_db()
    print(f"{megabytes} MB: {job.state}, {job.counts}, {time.process_time() - began:.0f} s of CPU")
    print(f"peak memory added by the import: {peak_megabytes() - before:.0f} MB")
    for name, seconds in (("idle", idle), ("importing", busy)):
        p50, p95 = (statistics.quantiles(seconds, n=20)[index] * 1000 for index in (9, 18))
        print(f"storing a live line, {name}: p50 {p50:.0f} ms, p95 {p95:.0f} ms, most {max(seconds) * 1000:.0f} ms")
    exported = sum(map(len, export_chunks(mover))) / 10**6
    print(f"peak memory added after exporting {exported:.0f} MB too: {peak_megabytes() - before:.0f} MB")


def main() -> None:
    import django

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--one-conversation", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ |= {"MEMORY_ADMIN_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "memory_admin.settings"}
        django.setup()
        measure(arguments.megabytes, one_conversation=arguments.one_conversation)


if __name__ == "__main__":
    main()
