"""The firmware's folder of logs: naming new ones, and sealing those that a power cut left open."""

import fcntl
import logging
import os
from pathlib import Path
from typing import IO

from mcap.writer import MCAP0_MAGIC

from prehend.errors import InputError
from prehend.log.reader import LogReader
from prehend.log.writer import copy_log
from prehend.storage import replacing, sync_folder

_PATTERN = "session-*.mcap"

logger = logging.getLogger(__name__)


def create_log(folder: Path) -> tuple[Path, IO[bytes]]:
    """Numbered, because a Pi's clock jumps. Owner-only, and locked while it is written."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    numbers = (path.stem.removeprefix("session-") for path in folder.glob(_PATTERN))
    last = max((int(number) for number in numbers if number.isdecimal()), default=0)
    path = folder / f"session-{last + 1:06d}.mcap"
    stream = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
    fcntl.flock(stream, fcntl.LOCK_EX)
    sync_folder(folder)
    return path, stream


def seal_cut_logs(folder: Path) -> None:
    """Give each cut log its index and footer. A damaged one is left exactly as it is."""
    for path in sorted(folder.glob(_PATTERN)):
        try:
            with path.open("rb") as stream:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if stream.seek(0, os.SEEK_END) < 2 * len(MCAP0_MAGIC):
                    continue
                stream.seek(-len(MCAP0_MAGIC), os.SEEK_END)
                if stream.read() != MCAP0_MAGIC:
                    for draft in folder.glob(f".{path.name}.*"):
                        draft.unlink()  # From a sealing that was itself cut short.
                    reader = LogReader(path)
                    with replacing(path) as sealed:
                        copy_log(reader, sealed, reader.header)
                    logger.info("sealed %s", path)
        except BlockingIOError:
            continue  # Still being written.
        except (OSError, InputError) as error:
            logger.warning("a log was not sealed: %s", error)
