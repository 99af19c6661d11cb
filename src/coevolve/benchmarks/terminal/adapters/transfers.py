"""Uploads and downloads for an environment that can only run commands."""

import shlex
import shutil
from abc import abstractmethod
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO

from harbor.environments.base import BaseEnvironment
from harbor.environments.tar_transfer import extract_dir, pack_dir_to_bytes


class Piping(BaseEnvironment):
    """Files cross as a command's input and output, so that a path or link inside never resolves outside."""

    @abstractmethod
    async def pipe(self, command: str, data: bytes = b"", out: IO[bytes] | None = None) -> None:
        """Run it on `data`, and write what it prints to `out`. Raises RuntimeError if it fails."""

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        source, target = Path(source_path), shlex.quote(target_path)
        folder, mode = shlex.quote(str(PurePosixPath(target_path).parent)), source.stat().st_mode & 0o777
        await self.pipe(
            f"mkdir -p {folder} && cat > {target} && chmod {mode:o} {target}", source.read_bytes()
        )

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        archive = pack_dir_to_bytes(source_dir, compress=True, include_root=False).read()
        target = shlex.quote(target_dir)
        await self.pipe(f"mkdir -p {target} && tar -xz --no-same-owner -f - -C {target}", archive)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        source, target = shlex.quote(source_path), Path(target_path)
        with TemporaryFile() as copy:
            await self.pipe(f"test -f {source} && cat -- {source}", out=copy)
            copy.seek(0)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(copy, file)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        with TemporaryFile() as archive:
            # Status 1 is a file that changed while it was read, as the terminal's log may.
            await self.pipe(f"tar -cf - -C {shlex.quote(source_dir)} .; test $? -le 1", out=archive)
            archive.seek(0)
            extract_dir(archive, target_dir)
