import socket
from types import SimpleNamespace

import pytest

from lineway.base.errors import LinewayError
from lineway.client import Lineway
from tests.cli.commands import run


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LINEWAY_URL", "{address}"),
        ("LINEWAY_URL", "http://{address}x"),
        ("LINEWAY_URL", "http://me:hunter2@{address}"),
        ("LINEWAY_TOKEN", "hunter2\nhunter2"),
        ("LINEWAY_TOKEN", "\N{LEFT DOUBLE QUOTATION MARK}hunter2"),
    ],
)
def test_a_mistyped_variable_is_named_and_not_quoted(name, value):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        env = {"LINEWAY_URL": f"http://{address}", "LINEWAY_TOKEN": "token", name: value.format(address=address)}
        output = run(SimpleNamespace(env=env), "audit", status=1)
    assert output.startswith(f"Error: {name}")
    assert "hunter2" not in output


def test_a_reply_that_is_not_json_points_at_the_url(lineway, monkeypatch):
    monkeypatch.setenv("LINEWAY_URL", lineway.url)
    monkeypatch.setenv("LINEWAY_TOKEN", f"\ufeff{lineway.token}\r\n")
    assert Lineway().call("GET", "/api/v1/tokens/self")["name"] == "admin"
    with pytest.raises(LinewayError, match="check LINEWAY_URL"):
        Lineway().call("GET", "/metrics")
