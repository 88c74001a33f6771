"""Pages as tests read them without a browser."""

import html
import re

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from companions.accounts.links import issue_link
from companions.accounts.models import Link


def signed_in_as(person, purpose=Link.Purpose.SIGN_IN):
    client = Client()
    assert client.post(issue_link(purpose, person=person)[1]).status_code == 302
    return client


def text_of(response):
    """What a reader sees, on one line."""
    return " ".join(html.unescape(strip_tags(response.content.decode())).split())


def link_in(response, label):
    """The address behind the first link with that label."""
    return html.unescape(re.search(rf'<a [^>]*?href="([^"]*)"[^>]*>{re.escape(label)}</a>', response.text)[1])


def count_queries(client, url):
    """With warm caches."""
    assert client.get(url).status_code == 200
    with CaptureQueriesContext(connection) as queries:
        client.get(url)
    return len(queries)
