"""The record of a run, and the history folder made from it."""

from coevolve.store.reader import DATABASE as DATABASE
from coevolve.store.reader import RECORD as RECORD
from coevolve.store.reader import Reader as Reader
from coevolve.store.records import CAPS as CAPS
from coevolve.store.records import OUTSIDE_THE_SEARCH as OUTSIDE_THE_SEARCH
from coevolve.store.records import SEARCH_PHASES as SEARCH_PHASES
from coevolve.store.records import Candidate as Candidate
from coevolve.store.records import Charge as Charge
from coevolve.store.records import Leader as Leader
from coevolve.store.records import Ranked as Ranked
from coevolve.store.records import Recorded as Recorded
from coevolve.store.records import Rejection as Rejection
from coevolve.store.records import Role as Role
from coevolve.store.records import Spending as Spending
from coevolve.store.store import Store as Store
