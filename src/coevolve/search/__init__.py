"""The search. Start at `loop.py`; each package below imports only those before it.

summary/      the answer of a search, and the words for it
setup/        a project folder: configuration, baselines, the conditions of a resume
spending/     prices, caps, the plan, and the question about money
dispatch/     run trials on workers, record them, and report progress
proposals/    get candidates from a proposer, and admit them
tracking/     who leads and how much is left, rebuilt from the store
loop.py       the search itself
commands/     run, evaluate and export
study/, comparisons/, replays/    other uses of the loop, or of its selector
"""
