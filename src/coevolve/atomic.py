"""Write a file whole or not at all."""

import os
from pathlib import Path


def replace_file(path: Path, content: str | bytes, private: bool = False) -> None:
    """A reader, or a run after a kill, sees the old content or the new. A link at `path` is not followed.

    Text is written as UTF-8, with its line ends as they are. Only the owner may read a `private` file.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.partial")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content.encode(errors="replace") if isinstance(content, str) else content)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
