from prometheus_client.parser import text_string_to_metric_families

from memory_admin.work import upkeep


def test_readiness_names_each_part(me, client, settings):
    me.say("lena", "Hello", wait=False)
    assert client.get("/readyz").json()["worker"] == "silent"
    upkeep.sweep()
    report = client.get("/readyz").json()
    assert (report["status"], report["model"], report["broker"], report["backlog"]["people"]) == (
        "ok",
        "ready",
        "unused",
        1,
    )
    settings.REDIS_URL = "redis://127.0.0.1:1"
    report = client.get("/readyz").json()
    assert (report["status"], report["broker"]) == ("degraded", "unavailable")


def test_metrics_need_their_token_and_name_nobody(me, client, settings):
    assert client.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "token"
    assert client.get("/metrics").status_code == me.client.get("/metrics").status_code == 401
    me.agree("I love jazz.")
    me.say("lena", "Hello", wait=False)
    text = client.get("/metrics", headers={"Authorization": "Bearer token"}).content.decode()
    values = {family.name: family.samples[0].value for family in text_string_to_metric_families(text) if family.samples}
    assert (values["memory_admin_active_facts"], values["memory_admin_lines_to_learn"]) == (1, 1)
    assert "users/<id:user>/messages" in text and "u-owner" not in text
