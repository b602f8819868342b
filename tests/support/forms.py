"""The console's forms, sent without a browser or a worker."""

import re
from html import unescape

from fastapi.testclient import TestClient

from labelsift.store.secrets import secret
from tests.support import internals


def signed_in_client():
    client = TestClient(internals.app_without_worker())
    client.secret = secret(internals.installation().settings, "admin")
    client.post("/sign-in", data={"secret": client.secret})
    return client


def hidden(reply):
    return {name: unescape(value) for name, value in re.findall(r'"hidden" name="(.+?)" value="(.*?)"', reply.text)}
