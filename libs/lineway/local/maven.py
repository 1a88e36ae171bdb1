"""Jars from Maven Central, each checked against a SHA-256 pin before it enters the cache.

`python -m lineway.local.maven GROUP:ARTIFACT:VERSION...` prints the pins of those jars and all they depend on.
"""

import hashlib
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lineway.base.errors import LinewayError
from lineway.local.files import cache_dir


def jars(pins: str) -> list[Path]:
    """Return the file for each line of `SHA256 GROUP:ARTIFACT:VERSION`, downloading those that the cache lacks."""
    digests = {coordinate: digest for digest, coordinate in map(str.split, pins.strip().splitlines())}
    missing = [coordinate for coordinate, digest in digests.items() if not _cached(coordinate, digest).exists()]
    if missing:
        print(f"Downloading {len(missing)} jars from Maven Central (first use only)", file=sys.stderr)
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda coordinate: download(coordinate, digests[coordinate]), missing))
    return [_cached(coordinate, digest) for coordinate, digest in digests.items()]


def download(coordinate: str, expected: str | None = None) -> str:
    """Put one jar in the cache, and return its SHA-256."""
    from jgo.maven import MavenContext

    group, name, version = coordinate.split(":")
    root = cache_dir() / "maven"
    root.mkdir(parents=True, exist_ok=True)
    # jgo writes in place, and would later take an interrupted download for a whole one.
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        context = MavenContext(repo_cache=Path(scratch), timeout=60)
        try:
            jar = context.project(group, name).at_version(version).artifact().resolve()
        except (OSError, RuntimeError) as error:
            raise LinewayError(
                f"Could not download {coordinate} from Maven Central: {error}\n"
                f"Check the network (HTTPS_PROXY is honoured) and the free space in {root}, then try again."
            ) from error
        digest = hashlib.sha256(jar.read_bytes()).hexdigest()
        if expected not in (None, digest):
            raise LinewayError(f"Refusing {coordinate}: its SHA-256 is {digest}, not the pinned {expected}")
        target = _cached(coordinate, digest)
        target.parent.mkdir(exist_ok=True)
        jar.replace(target)
    return digest


def pin(coordinates: list[str]) -> str:
    """Return the lines for `jars` that pin these coordinates and their run-time dependencies as they are now."""
    import jgo

    found = [f"{jar.groupId}:{jar.artifactId}:{jar.version}" for jar in jgo.resolve("+".join(coordinates))]
    return "\n".join(f"{download(coordinate)} {coordinate}" for coordinate in found)


def _cached(coordinate: str, digest: str) -> Path:
    _, name, version = coordinate.split(":")
    return cache_dir() / "maven" / digest / f"{name}-{version}.jar"


if __name__ == "__main__":
    print(pin(sys.argv[1:]))
