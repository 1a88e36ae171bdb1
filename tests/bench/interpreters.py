"""All Python systems run on one build of Python: builds differ in speed by as much as a third."""

import hashlib
import os
from functools import cache
from pathlib import Path
from unittest import mock

from lineway.local import conda
from tests.support.environments import cached, uv
from tests.upgrade.release import install_release

PYTHON = "python=3.13"
CHECKOUT = Path(__file__).parents[2]


def python_with(name, pins, *install):
    def build(venv):
        uv("venv", "--python", conda.environment([PYTHON]) / "bin" / "python", venv)
        uv("pip", "install", "--compile-bytecode", "--python", venv, *install)

    options = [each for each in install if each != pins]  # Checkouts with the same pins share a peer's environment.
    mark = hashlib.sha256(pins.read_bytes() + repr(options).encode()).hexdigest()[:12]
    return cached(f"{name}-{mark}", build) / "bin" / "python"


@cache
def released_python():
    source = install_release() / "source"
    pins = source / "constraints.txt"
    with mock.patch.dict(os.environ, HATCH_BUILD_NO_HOOKS="true"):  # The one hook builds the web UI.
        return python_with("lineway-released", pins, "--constraint", pins, source)


@cache
def lineway_python():
    pins = CHECKOUT / "constraints.txt"
    return python_with("lineway", pins, "--constraint", pins, "--editable", CHECKOUT)
