"""A real S3 server for tests: SeaweedFS from conda-forge, on loopback."""

import json
import secrets
import signal

from obstore.exceptions import BaseError
from obstore.store import S3Store

from lineway.local import conda
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.server import LocalServer

BUCKET = "lineage"


class LocalS3(LocalServer):
    """An admin's first upload makes the bucket. The key `reader` has the same secret, and may not write."""

    name = "SeaweedFS"
    stop_signal = signal.SIGKILL  # An orderly stop takes half a minute.

    def __init__(self, data_dir):
        super().__init__(data_dir)
        self.port, self._secret = free_port(), secrets.token_hex()

    def environment(self, port=None, key="admin"):
        """With keys among these variables, a client never asks a cloud's metadata service for any."""
        return {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port or self.port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": self._secret,
        }

    def client(self, prefix=None):
        config = {name.lower(): value for name, value in self.environment().items()}
        options = {"client_options": {"allow_http": True}, "retry_config": {"max_retries": 0}}
        return S3Store(BUCKET, prefix=prefix, config=config, **options)

    def _launch(self):
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": self._secret}], "actions": actions}
            for key, actions in {"admin": ["Admin", "Read", "Write", "List"], "reader": ["Read", "List"]}.items()
        ]
        (self.data_dir / "s3.json").write_text(json.dumps({"identities": identities}))
        ports = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        options = {name: free_port() for name in [*ports, "s3.port.grpc"]} | {
            "dir": ".",
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 30,
            "volume.minFreeSpace": "200MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
        }
        weed = conda.environment(["seaweedfs=4.18"]) / "bin" / "weed"
        self._spawn([weed, "server", *(f"-{name}={value}" for name, value in options.items())], cwd=self.data_dir)

    def _is_ready(self):
        try:
            self.client().put("ready", secrets.token_bytes(100_000))
        except (BaseError, OSError):
            return False
        return True
