"""The file that keeps a comparison's outcomes, and the check that it is still about the same things."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from coevolve.atomic import replace_file
from coevolve.errors import InputError
from coevolve.search.dispatch.scoring import content_digest
from coevolve.tables.matrix import Result, open_record
from coevolve.text import one_line


def resume(path: Path, candidates: Mapping[str, Any], tasks: Mapping[str, Any]) -> list[Result]:
    """The outcomes so far. They go by name, so a file beside them holds a digest of what each name stood for."""
    results, beside = open_record(path), path.with_name(f".{path.name}.digests")
    digests: dict[str, str] = json.loads(beside.read_bytes()) if results and beside.exists() else {}
    for kind, things in (("candidate", candidates), ("task", tasks)):
        recorded = {getattr(result, kind) for result in results}
        for name, thing in things.items():
            if not (now := content_digest(thing)[:16]):
                continue
            if name in recorded and digests.get(f"{kind} {name}", now) != now:
                raise InputError(
                    f"the {kind} {one_line(name, 60)!r} has changed since {path} recorded it; "
                    "give it a new name, or name a new record"
                )
            digests[f"{kind} {name}"] = now
    replace_file(beside, json.dumps(digests))
    return [result for result in results if result.candidate in candidates and result.task in tasks]
