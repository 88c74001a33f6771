import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.people import day


def test_32_clients_on_sqlite_never_find_it_locked(embedded):
    def client(number):
        user, companion = f"/users/p{number % 4}", ("lena", "marcus")[number // 4 % 2]
        for turn, text in enumerate(["I love jazz.", "Hello there."]):
            line = {"role": "user", "text": text, "id": f"{number}-{turn}", "at": day(number).isoformat()}
            body = {"conversation": f"c{number}", "companions": [companion], "messages": [line]}
            api.post(f"{user}/messages", json=body, params={"wait": turn == 1}).raise_for_status()
            api.post(
                f"{user}/context", json={"companion": companion, "conversation": "new", "text": text}
            ).raise_for_status()
        api.delete(f"{user}/messages/{number}-1").raise_for_status()

    api = embedded.new_organization()
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(client, range(32)))
    sessions = [[fact["sessions"] for fact in api.get(f"/users/p{n}/collective").json()["facts"]] for n in range(4)]
    assert sessions == [[8]] * 4 and "OperationalError" not in embedded.log.read_text()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="limiting another process's files needs Linux")
def test_with_no_room_to_write_reads_go_on_readiness_says_why_and_all_recovers(embedded):
    def say(text):
        body = {"conversation": "c", "companions": ["lena"], "messages": [{"role": "user", "text": text}]}
        return api.post("/users/ana/messages", json=body, params={"wait": True})

    api, ready = embedded.new_organization("full"), f"{embedded.url}/readyz"
    say("I live in Ghent.").raise_for_status()
    unused_key = embedded.api(api.post("/users/ana/keys", json={}).json()["key"])
    usual = resource.prlimit(embedded.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    try:
        report = api.get(ready)
        refused = [
            say("I love opera."),
            api.post("/users/ana/imports?companion=lena", content='{"role": "user", "text": "Hello"}'),
            api.delete("/users/ana"),
        ]
        told = unused_key.post("/users/me/context", json={"companion": "lena", "conversation": "new", "text": "Hi"})
    finally:
        resource.prlimit(embedded.process.pid, resource.RLIMIT_FSIZE, usual)
    assert (report.status_code, report.json()["database"], report.json()["disk"]) == (503, "full", "full")
    assert all(reply.status_code == 507 and "disk is full" in reply.text for reply in refused) and "Ghent" in told.text
    assert api.get(ready).status_code == say("I love jazz.").status_code == 200
    memories = api.get("/users/ana/memories").text
    assert "jazz" in memories and "opera" not in memories
