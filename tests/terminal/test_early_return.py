"""In a real tmux pane. These compare with what the command did; benchmarks/early_return.py keeps the time."""

import asyncio
import time

import pytest

pytestmark = pytest.mark.terminal


async def send(folder, keys, duration, ending):
    """How long early-return waited, and what the pane showed then, or once it had the given ending."""
    from coevolve.kit.terminal import EarlyReturn
    from tests.support.panes import pane

    async with pane(EarlyReturn, folder) as (agent, session):
        start = time.monotonic()
        await agent.send(session, keys, duration)
        waited, screen = time.monotonic() - start, await session.capture_pane()
        while not screen.rstrip().endswith(ending) and time.monotonic() < start + 60:
            await asyncio.sleep(0.2)
            screen = await session.capture_pane()
        return waited, screen


def side_by_side(folder, commands, duration):
    async def all_of_them():
        return await asyncio.gather(*(send(folder, keys, duration, end) for keys, end in commands.items()))

    return dict(zip(commands, asyncio.run(all_of_them()), strict=True))


def test_it_returns_once_the_command_is_done_and_not_before(tmp_path):
    end = "echo end-$((6 * 7))\n"  # its output differs from its echo
    commands = [
        end,
        f"sleep 3; {end}",
        f"echo 'the total in $'; sleep 2; echo 'step #'; sleep 1; {end}",
        f"printf 'price: $ '; x=$(sleep 2); {end}",
        f"printf 'builtins only $ '; read -t 2; {end}",
        f"""bash -c 'for i in $(seq 9); do echo "cc $i $"; sleep 0.3; done'; {end}""",
        f"true\nsleep 2\n{end}",
        f"cat > file <<'EOF'\ncosts in $\nEOF\nsleep 1; {end}",
        f": {'long ' * 100}; {end}",
        f"seq 5000; {end}",
        f"clear; {end}",
        f"bash\n{end}",
    ]
    for keys, (waited, screen) in side_by_side(tmp_path, dict.fromkeys(commands, ""), 60).items():
        assert "end-42" in screen, keys
        assert waited < 50, keys


def test_whatever_is_not_the_shells_prompt_gets_the_whole_wait(tmp_path):
    commands = {
        "echo 'costs in $' > text; less -P'page #' text\n": "page #",
        "seq 500 | less\n": "39\n:",
        "python3\n": ">>>",
        "python3 -ic 'import sys; sys.ps1 = \"# \"'\n": "\n#",
        "printf 'thinking $ '; sleep 600\n": "\nthinking $",
        "sleep 600\n": "sleep 600",
        "echo 'unclosed $\n": "\n>",
        "echo typed but not entered $": "entered $",
        "C-c": "",
        "": "#",
    }
    for keys, (waited, screen) in side_by_side(tmp_path, commands, 5).items():
        assert waited >= 5 - 0.01, keys
        assert screen.rstrip().endswith(commands[keys]), screen
