"""Scored tables of made-up runs, as axes and figures take them."""

import numpy as np
import pandas as pd


def run(method, gap, fleet=0, **fields):
    """On an instance whose optimum is 10. A gap of None is a failure."""
    row = {"problem": "iid", "family": "f", "size": 10, "setting": "load=1", "seconds": 1.0}
    row |= {"bounds": None, "controllable_best": 10.0, "model_help": None}
    row |= {"optimum": 10.0, "outside_claim": None, "anytime": False, "trace": []}
    row |= {"best": 10.0, "bound": 10.0, "goal": "load=1", "rules": "", "drawn": True} | fields
    row["goal_setting"], _, row["variant"] = row["setting"].partition(", ")
    row["goal_kind"], _, value = row["goal_setting"].partition("=")
    row["goal_value"] = float(value) if value else None
    gap = np.nan if gap is None else gap
    digest = f"{row['family']}/{row['size']}/{fleet}"
    return {
        **{"method": method, "instance": f"{row['problem']}/{digest}/{row['setting']}"},
        **dict.fromkeys(("gap", "controllable_gap", "gap_to_best", "gap_at_most"), float(gap)),
        **{"objective": 10 * (1 + gap), "draw": digest, "charged": row["seconds"]},
        **{"trouble": "failed" if np.isnan(gap) else None, "stopped_with_answer": False},
        **row,
    }


def point(name, gap, fleet=0, **parameters):
    """A run of one point of a method's grid."""
    label = f"{name} ({', '.join(f'{key}={value}' for key, value in parameters.items())})"
    return run(label, gap, fleet, **{f"method.{key}": value for key, value in parameters.items()})


def table(*runs):
    return pd.DataFrame(runs)


def line(figure, label, panel=0):
    (found,) = (line for line in figure.axes[panel].get_lines() if line.get_label() == label)
    return found


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]
