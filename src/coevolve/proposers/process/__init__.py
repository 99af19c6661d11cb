"""What all proposers that are programs share: a workspace, a brief, a sandbox, a meter and drafts."""

from coevolve.proposers.process.proposer import ProcessProposer
from coevolve.proposers.process.session import Session
from coevolve.proposers.process.settings import ProcessSettings
from coevolve.proposers.process.workspace import Workspace

__all__ = ["ProcessProposer", "ProcessSettings", "Session", "Workspace"]
