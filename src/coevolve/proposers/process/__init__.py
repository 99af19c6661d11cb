"""What all proposers that are programs share: a workspace, a brief, a sandbox, a meter and drafts."""

from coevolve.proposers.process.attempt import Attempt
from coevolve.proposers.process.proposer import ProcessProposer
from coevolve.proposers.process.settings import ProcessSettings

__all__ = ["Attempt", "ProcessProposer", "ProcessSettings"]
