import base64

import pytest

from lineway.base.config import KafkaConfig, load_config
from lineway.base.errors import LinewayError
from lineway.stream.sasl import sasl_options


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TOKEN_URL", "http://login.example.com/token"),
        ("TOKEN_URL", "http://localhost@example.com"),
        ("EXTENSIONS", "a"),
    ],
)
def test_an_oauth_setting_that_is_unsafe_or_malformed_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"LINEWAY_KAFKA_SASL_OAUTH_{name}", value)
    with pytest.raises(LinewayError, match=f"LINEWAY_KAFKA_SASL_OAUTH_{name}"):
        load_config()


async def test_a_token_for_msk_is_signed_with_the_processs_credentials(monkeypatch):
    """Signing needs no network. No MSK broker checks the result here."""
    credentials = {"AWS_ACCESS_KEY_ID": "EXAMPLEKEY", "AWS_SECRET_ACCESS_KEY": "example"}
    for name, value in (credentials | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    options = sasl_options(KafkaConfig(sasl_mechanism="AWS_MSK_IAM", sasl_aws_region="eu-west-1"))
    signed = base64.urlsafe_b64decode(await options["sasl_oauth_token_provider"].token() + "==").decode()
    assert options["sasl_mechanism"] == "OAUTHBEARER"
    assert signed.startswith("https://kafka.eu-west-1.amazonaws.com/")
    assert "X-Amz-Credential=EXAMPLEKEY" in signed
