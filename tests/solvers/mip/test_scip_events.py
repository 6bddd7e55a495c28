"""What SCIP tells of its bound."""

import numpy as np
import pyscipopt

from wflopt.solvers.mip.scip_events import watch_bound


def test_freeing_an_unfinished_tree_proves_nothing():
    rng, model, bounds = np.random.default_rng(0), pyscipopt.Model(), []
    model.hideOutput()
    model.setParam("limits/nodes", 2)
    model.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
    chosen = [model.addVar(vtype="B", obj=-value) for value in rng.uniform(1, 2, 30)]
    for weights in rng.uniform(1, 2, (12, 30)):
        model.addCons(pyscipopt.quicksum(weights * chosen) <= 20)
    watch_bound(model, bounds.append)
    model.optimize()
    assert model.getStatus() == "nodelimit"
    proved = model.getDualbound()
    model.freeTransform()
    assert bounds[0] < max(bounds) <= proved
