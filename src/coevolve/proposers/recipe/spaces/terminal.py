"""Terminal agents as recipes: which of the kit's mechanisms are on, and how each is tuned."""

from coevolve.proposers.recipe.source import Source
from coevolve.proposers.recipe.space import Block, Choice, Recipe, Space, Value

# In the order of inheritance. The blocks that tune them are named after their class attributes.
_SWITCHES = ("EarlyReturn", "Snapshot", "Checklist", "OutputCap", "NativeTools")
_KIRA = {"Checklist", "OutputCap", "NativeTools"}
_TERMINUS_BYTES, _KIRA_BYTES = 10_000, 30_000


def _switch(name: str, slug: str, what: str, prior: float) -> Block:
    off, on = Choice(False, f"no-{slug}", f"do without {what}"), Choice(True, slug, f"use {what}", prior)
    return Block(name, off, on)


class TerminalSpace(Space):
    blocks = (
        _switch("NativeTools", "tools", "native tool calls", 0.02),
        _switch("Checklist", "checklist", "a checklist before finishing", 0.02),
        _switch("Snapshot", "snapshot", "a snapshot of the machine in the first prompt", 0.04),
        _switch("EarlyReturn", "early-return", "early return from finished commands", 0.04),
        Block(
            "output_bytes",
            *[
                Choice(
                    size, f"output-{size // 1000}kb", f"show {size // 1000} KB of a command's output", prior
                )
                for size, prior in ((_TERMINUS_BYTES, 0.0), (_KIRA_BYTES, 0.01), (60_000, 0.0))
            ],
        ),
        Block(
            "snapshot_entries",
            *[Choice(n, f"list-{n}", f"list {n} entries in the snapshot") for n in (20, 60)],
            active=lambda recipe: bool(recipe["Snapshot"]),
            spread=0.01,
        ),
        Block(
            "first_wait",
            *[Choice(s, f"wait-{s * 1000:.0f}ms", f"first look at the pane after {s} s") for s in (0.5, 0.2)],
            active=lambda recipe: bool(recipe["EarlyReturn"]),
            spread=0.01,
        ),
    )

    def write(self, recipe: Recipe) -> str:
        values = {**recipe, "OutputCap": recipe["output_bytes"] != _TERMINUS_BYTES}
        if not values["OutputCap"]:
            del values["output_bytes"]
        bases = [name for name in _SWITCHES if values[name]]
        module = "coevolve.kit.terminal" if bases else "harbor.agents.terminus_2"
        bases = bases or ["Terminus2"]
        tuning = [f"{name} = {value!r}" for name, value in values.items() if name not in _SWITCHES]
        body = "".join(f"    {line}\n" for line in tuning or ["pass"])
        return (
            f"from {module} import {', '.join(sorted(bases))}\n\n\nclass Harness({', '.join(bases)}):\n{body}"
        )

    def read(self, source: str) -> Recipe | None:
        code = Source(source)
        names = code.names | (_KIRA if "Kira" in code.names else set())
        if not names & {"Terminus2", *_SWITCHES}:
            return None
        values: dict[str, Value] = {**code.constants, **{name: name in names for name in _SWITCHES}}
        capped = "OutputCap" in names
        values["output_bytes"] = values.get("output_bytes", _KIRA_BYTES) if capped else _TERMINUS_BYTES
        return self.complete(values)

    def size(self, recipe: Recipe) -> float:
        # Few outputs reach the cap, so the input grows far more slowly than it does.
        return 1 + float(recipe["output_bytes"]) / 200_000 + 0.05 * bool(recipe["Checklist"])


SPACE = TerminalSpace
