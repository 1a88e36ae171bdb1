"""Programs from conda-forge, installed into the cache on first use."""

import asyncio
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from lineway.base.errors import LinewayError
from lineway.local.files import cache_dir, lock


def environment(specs: Sequence[str], cache: Path | None = None) -> Path:
    """Return the prefix of an environment that holds `specs`, such as `["openjdk=21"]`. Programs are in its `bin/`."""
    root = (cache or cache_dir()) / "conda"
    prefix = root / hashlib.sha256(" ".join(sorted(specs)).encode()).hexdigest()[:16]
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    make_public_folders(root)
    with lock(prefix.with_suffix(".lock"), wait=True) as held:
        if not complete.exists():
            print(f"Installing {', '.join(specs)} from conda-forge into {root} (first use only)", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # A process of its own can be interrupted at once, and has its own umask and event loop.
            installer = subprocess.run(
                [sys.executable, "-P", "-m", __name__, str(prefix), *specs],
                stderr=subprocess.PIPE,
                text=True,
                umask=0o022,
                pass_fds=[held.fileno()],
            )
            if installer.returncode:
                cause = installer.stderr.strip()[-1500:] or f"the installer ended with status {installer.returncode}"
                raise LinewayError(
                    f"Could not install {', '.join(specs)} from conda-forge: {cause}\n"
                    f"Check the network (HTTPS_PROXY is honoured) and the free space in {root}, then try again."
                )
            complete.touch()
    return prefix


def make_public_folders(path: Path) -> None:
    """Make the folders readable by all, whatever the umask: a server that root starts runs as another user."""
    for folder in reversed([path, *path.parents]):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)


async def install(prefix: Path, specs: Sequence[str]) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=prefix.parent / "packages", execute_link_scripts=False, show_progress=False
    )


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:
        sys.exit(str(error))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down, which would look like a failure.
