"""Problem (5) in full: the halving model.

../pyomo/halving_selection.py explains each row, under the same name.
"""

import cvxpy as cp

from wflopt.formulations.cvxpy import halving, selection
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.halving import HalvingData
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built, constants = CvxpyModel(data), HalvingData(data)
    halving.add_times(built, constants)
    m = built.model
    m.scale = cp.Variable(nonneg=True, name="scale")
    scale_if_selected = halving.times_selected(built, "scale", m.scale, constants.scale)
    m.share = cp.Variable(data.size, bounds=[0, 1], name="share")
    built.require("proportional", m.share == cp.multiply(constants.weight, scale_if_selected))
    built.require("shares_sum", cp.sum(m.share) == 1)
    selection.add_goal(built)
    return built
