"""A Bayesian model of every candidate on every task. It steers `race` and gives every policy its intervals."""

from coevolve.selection.model.belief import Belief, Model
from coevolve.selection.model.forecast import Forecast
from coevolve.selection.model.outlook import Outlook
from coevolve.selection.model.prospects import Prospects

__all__ = ["Belief", "Forecast", "Model", "Outlook", "Prospects"]
