"""Writes, reads and deletes the files that hold offloaded chunks, in S3 or in a folder.

A file is a series of zstd frames, one for each chunk. So it is ordinary compressed JSON Lines to other programs, and
Lineway can read one chunk of it alone.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import zstandard
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from lineway.base.errors import UnavailableError
from lineway.rules.lineage.archive import compress_thoroughly, line_of, split_line
from lineway.rules.lineage.evidence import decode, encode

READ_SECONDS = 10.0  # Workers that read the archive lose their database session if they are silent for 15 s.
WRITE_SECONDS = 120.0
_UNUSABLE_SETTING = "an AWS_* variable has a line break or a space, or the endpoint lacks http:// or https://"


class ArchiveFileError(UnavailableError, OSError):
    """It is an OSError so that workers wait and try again, and never take the file's events for failed or absent."""


class Frame(NamedTuple):
    events: bytes  # This goes into the file: plain OpenLineage events, each on a line.
    senders: bytes  # This stays in Postgres: the token of each event.


def to_frame(lines: Sequence[bytes]) -> Frame:
    events, tokens = zip(*map(split_line, lines), strict=True)
    return Frame(compress_thoroughly(b"\n".join([*events, b""])), zstandard.compress(encode(tokens)))


def from_frame(frame: Frame) -> list[bytes]:
    events = zstandard.decompress(frame.events).split(b"\n")[:-1]
    tokens = decode(zstandard.decompress(frame.senders), list[int])
    return [line_of(event, token) for event, token in zip(events, tokens, strict=True)]


@dataclass(frozen=True)
class ArchiveFile:
    location: str  # This is an s3:// URL, or the absolute path of a folder.
    name: str

    async def write(self, content: bytes) -> None:
        """Returns only once the file is durable, and has been read back whole."""
        async with self._access("write", WRITE_SECONDS) as store:
            # An upload in parts would leave those parts behind if it were interrupted.
            await store.put_async(self.name, content, use_multipart=False)
            if isinstance(store, LocalStore):
                await asyncio.to_thread(self._flush)
            if bytes(await (await store.get_async(self.name)).bytes_async()) != content:
                raise OSError("what was read back differs from what was written")

    async def read(self, starts: Sequence[int], ends: Sequence[int], senders: Sequence[bytes]) -> Iterator[list[bytes]]:
        """Gives the archive's lines of each of these frames, and unpacks only one frame at a time."""
        async with self._access("read", READ_SECONDS) as store:
            found = await store.get_ranges_async(self.name, starts=starts, ends=ends)
        return map(self._unpack, map(Frame, map(bytes, found), senders))

    async def require(self) -> None:
        async with self._access("find", READ_SECONDS) as store:
            await store.head_async(self.name)

    async def delete(self) -> None:
        async with self._access("delete", WRITE_SECONDS) as store:
            with suppress(FileNotFoundError):
                await store.delete_async(self.name)
            if isinstance(store, LocalStore):
                await asyncio.to_thread(self._delete_drafts)

    def _unpack(self, frame: Frame) -> list[bytes]:
        try:
            return from_frame(frame)
        except (zstandard.ZstdError, ValueError):
            raise self._failure("read", "it is damaged") from None

    def _flush(self) -> None:
        """obstore leaves a new file, and the folders that name it, in the operating system's cache."""
        path = Path(self.location, self.name)
        for each in (path, path.parent, self.location):
            descriptor = os.open(each, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _delete_drafts(self) -> None:
        """obstore writes to NAME#1 and renames that, so a process that is killed may leave such a file."""
        for draft in Path(self.location).glob(f"{self.name}#*"):
            draft.unlink(missing_ok=True)

    @asynccontextmanager
    async def _access(self, verb: str, seconds: float) -> AsyncIterator[LocalStore | S3Store]:
        try:
            async with asyncio.timeout(seconds):
                yield _open_store(self.location)
        except (BaseError, OSError, ValueError) as error:
            cause = str(error).partition("\n")[0][:500] or f"there was no answer in {seconds:g} s"
            raise self._failure(verb, cause) from None
        except Exception as error:
            if type(error).__name__ != "RustPanic":  # obstore does not export this class.
                raise
            raise self._failure(verb, _UNUSABLE_SETTING) from None

    def _failure(self, verb: str, cause: str) -> ArchiveFileError:
        return ArchiveFileError(f"Cannot {verb} the archive's file {self.location}/{self.name}: {cause}")


@lru_cache
def _open_store(location: str) -> LocalStore | S3Store:
    """S3's keys, region and endpoint come from the usual AWS_* variables."""
    if not location.startswith("s3://"):
        # A missing folder is never made, since it may stand for a volume that is not mounted.
        return LocalStore(location, automatic_cleanup=True)
    return S3Store.from_url(
        location,
        # As with AWS's own tools, plain HTTP is used only if the endpoint that the admin gives says so.
        client_options={"timeout": timedelta(seconds=WRITE_SECONDS), "allow_http": True},
        disable_bulk_delete=True,  # Files are deleted singly, and not every S3 server has the call for several.
        retry_config={"max_retries": 3},
    )
