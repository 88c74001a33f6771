"""Short forms of the client's calls."""


def texts(reply):
    return [memory["memory"].rstrip(".") for memory in reply["results"]]


def listed(client, person, **filters):
    return texts(client.get_all(filters={"user_id": person.id, **filters}))


def add(client, person, text, **options):
    [result] = client.add(text, user_id=person.id, **options)["results"]
    return result["id"]
