from concurrent.futures import ThreadPoolExecutor

from tests.people import day
from tests.services import Server


def test_32_clients_on_sqlite_never_find_it_locked(tmp_path, encoder):
    def client(number):
        user, companion = f"/users/p{number % 4}", ("lena", "marcus")[number // 4 % 2]
        for turn, text in enumerate(["I love jazz.", "Hello there.", "The invoice is late."]):
            line = {"role": "user", "text": text, "id": f"{number}-{turn}", "at": day(number).isoformat()}
            body = {"conversation": f"c{number}", "companions": [companion], "messages": [line]}
            api.post(f"{user}/messages", json=body, params={"wait": turn == 2}).raise_for_status()
            api.post(
                f"{user}/context", json={"companion": companion, "conversation": "new", "text": text}
            ).raise_for_status()
        api.delete(f"{user}/messages/{number}-1").raise_for_status()

    with Server(tmp_path) as server, ThreadPoolExecutor(32) as pool:
        api = server.new_organization()
        list(pool.map(client, range(32)))
        sessions = [[fact["sessions"] for fact in api.get(f"/users/p{n}/collective").json()["facts"]] for n in range(4)]
    assert sessions == [[8]] * 4 and "OperationalError" not in server.log.read_text()
