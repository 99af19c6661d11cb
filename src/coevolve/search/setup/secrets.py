"""Keep keys out of everything that is stored or shown."""

import os
import re
from pathlib import Path

from coevolve.proposers.process.secrets import Secrets
from coevolve.search.setup.config import Config

_KEY_NAME = re.compile(r"(?:^|_)(?:APIKEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)(?:_|$)", re.IGNORECASE)
_KEY_VALUE = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20}")
_LOGIN = re.compile(r"(?<=://)[^/\s:]*:[^/\s]+(?=@)")
"""The `user:password` of an address. Commands are given the proxy's without being asked."""


def secrets_of(config: Config) -> Secrets:
    """The model's keys, logins in addresses, variables named like a key, and those in `env` that look like one."""
    handed = {
        name for part in (config.benchmark, config.proposer) for name in getattr(part.settings, "env", ())
    }
    values = {
        value.strip()
        for name, value in os.environ.items()
        if _KEY_NAME.search(name) or (name in handed and _KEY_VALUE.search(value))
        if not (value.startswith("/") and len(value) < 255 and Path(value).exists())  # a key's file is no key
    }
    logins = {login for value in os.environ.values() for login in _LOGIN.findall(value)}
    secrets = Secrets()
    secrets.add([*config.model.secrets(), *values, *logins])
    return secrets
