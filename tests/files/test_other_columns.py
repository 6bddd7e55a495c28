import pickle
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from wflopt import Fleet, InputError, read_fleet, read_instance, read_rounds
from wflopt.files.device_files import fleet_to_csv


@pytest.fixture
def read(command):
    """The extra columns of a file, and what the command line says about them."""

    def read_text(text):
        Path("f.csv").write_text(text, encoding="utf-8")
        code, _, messages = command("solve f.csv --total-batch 9 --method closed-form")
        assert code == 0
        return as_lists(read_fleet("f.csv")), messages

    return read_text


def as_lists(fleet):
    return {name: values.tolist() for name, values in fleet.extra.items()}


@pytest.mark.parametrize(
    ("text", "energy"),
    [
        ("rate,upload_time,energy\n1.5,1,2.5\n\n2,1,-3\n", [2.5, -3]),
        ("energy,rate,upload_time\n7,1,1\n0,2,1\n", [7, 0]),
        ("rate;upload_time;energy\n1,5;1;1,234\n2;1;1.234,5\n", [1.234, 1234.5]),
        ("rate;upload_time;energy\n1;1;1,234\n2;1;0,5\n", [1.234, 0.5]),
        ('rate,upload_time,energy\n1,1,"0,5"\n2,1,3\n', [0.5, 3]),
        ('rate,upload_time,energy\n1.5,1,"1,234.5"\n,,\n2,1, \u22122 \n', [1234.5, -2]),
        ("rate,upload_time,energy\n1,1,1.234\n", [1.234]),
        ("rate;upload_time;os;energy\n1;1;8.1;0,5\n2;1;Q;2\n", [0.5, 2]),
        ("rate;upload_time;energy\n" + "1,5;0,01;0,5\n" * 300 + "1;1;1 000\n", [0.5] * 300 + [1e3]),
    ],
)
def test_a_column_of_numbers_is_kept_and_named(read, text, energy):
    extra, messages = read(text)
    assert extra == {"energy": energy}
    assert "fleet.extra for your methods and constraints: 'energy'" in messages


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("rate,upload_time,x\n1.5,1,5\n2,1,low\n", "'x' (row 3: 'low' is not a number)"),
        ("rate,upload_time,x\n1.5,1,5\n\n2,1,\n", "'x' (row 4: the cell is empty)"),
        ("rate,upload_time,x\n1.5,1,\n", "'x' (it is empty)"),
        ("rate,upload_time,x\n1.5,1,TRUE\n2,1,FALSE\n", "is not a number"),
        ("rate,upload_time,x\n1.5,1,inf\n", "is not a number"),
        ("rate;upload_time;x\n1;1;1e999\n", "not finite"),
        ("rate,upload_time,x\n1.5,1,5 J\n", "'5 J' is not a number"),
        ("rate;upload_time;x\n1;1;1.234\n", "row 2: '1.234' can be read in two ways"),
        ("rate;upload_time;x\n1,5;1;1.234\n", "two ways"),
        ("rate;upload_time;x\n1,5;1;2.5\n", "has a decimal point"),
        ("rate,upload_time,x\n" + "1.5,0.01,1\n" * 300 + "1,1,n/a\n", "row 302: 'n/a'"),
        ("rate,upload_time,x,x\n1,1,2,3\n", "'x' (more than one column has this header)"),
        (",rate,upload_time\n0,1,1\n", "number 1 (no header)"),
        ("Unnamed: 0,rate,upload_time\n0,1,1\n", "'Unnamed: 0' (no header)"),
    ],
)
def test_any_other_column_is_left_out_with_the_reason(read, text, why):
    extra, messages = read(text)
    assert extra == {}
    assert why in messages


def test_another_column_does_not_settle_how_ours_read(read):
    Path("f.csv").write_text("rate;upload_time;energy\n1.234;1;0.5\n")
    with pytest.raises(InputError, match="two ways"):
        read_fleet("f.csv")


def test_a_column_is_found_however_its_header_is_spelt():
    extra = Fleet(1, 1, extra={"Energy (J)": 2, "Cost (EUR)": 3, "cost (USD)": 4}).extra
    assert list(extra) == ["Energy (J)", "Cost (EUR)", "cost (USD)"]
    assert (extra["energy"], extra["energy [J]"], extra["cost (EUR)"]) == (2, 2, 3)
    assert (extra.get("energy (mJ)"), "power" in extra) == (None, False)
    with pytest.raises(KeyError, match=r"^the fleet has no extra column 'power'. It has 'Energy"):
        extra["power"]
    with pytest.raises(KeyError, match="could be any of 'Cost"):
        extra["cost"]


@pytest.mark.parametrize("name", ["Rate", "upload time", "weight (samples)", " "])
def test_a_name_that_no_file_could_hold_is_refused(name):
    with pytest.raises(InputError, match="cannot be the name"):
        Fleet(1, 1, extra={name: 1})


@pytest.mark.parametrize(
    "twin",
    [
        *("RATE(MBit/s)", "Upload time [ms]", "Weight (g)", "max_batch (MB)"),
        *("heterogeneity (%)", "Round (ms)", "Name (id)"),
    ],
)
@pytest.mark.parametrize("place", [0, 7])
def test_beside_our_column_one_with_another_unit_is_the_users_own(tmp_path, twin, place):
    ours = {"rate": 2, "upload_time": 3, "weight": 4, "heterogeneity": 5, "max_batch": 6}
    table = pd.DataFrame([{"round": 1, "name": "a", **ours}])
    table = table.rename(columns={"upload_time": "Upload time (s)"})
    table.insert(place, twin, 99)
    table.to_csv(tmp_path / "f.csv", index=False)
    table.to_excel(tmp_path / "f.xlsx", index=False)
    for fleet in map(read_fleet, (tmp_path / "f.csv", tmp_path / "f.xlsx")):
        assert (fleet.name, fleet.columns(), as_lists(fleet)) == (("a",), ours, {twin: [99]})


def test_a_name_without_a_unit_finds_the_column_without_one():
    assert Fleet(1, 1, extra={"Energy (Wh)": 2, "Energy": 3}).extra["energy"] == 3


def test_each_round_has_its_own_values(tmp_path):
    (tmp_path / "f.csv").write_text("round,rate,upload_time,snr\n2,1,1,7\n1,1,1,8\n2,1,1,9\n")
    rounds = read_rounds(tmp_path / "f.csv")
    assert [as_lists(fleet) for fleet in rounds] == [{"snr": [8]}, {"snr": [7, 9]}]


def test_a_workbook_follows_the_same_rules(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["rate", "upload_time", "Energy (J)", "typed", "gap", "sum", "flag"])
    book.active.append([1, 1, 1 / 3, "0,5", 1, "=A2+B2", True])
    book.active.append([2, 1, 1.234, 1.234, None, "=A3+B3", False])
    book.save(tmp_path / "f.xlsx")
    extra = as_lists(read_fleet(tmp_path / "f.xlsx"))
    assert extra == {"Energy (J)": [1 / 3, 1.234], "typed": [0.5, 1.234]}


def test_they_survive_csv_and_pickling_and_names_stay_text(tmp_path):
    values = np.random.default_rng(0).lognormal(0, 9, 3)
    extra = {"Energy (J)": values, '=a,"b"': [1.234, 0, -1]}
    fleet = Fleet([1, 2, 3], 1, name=["007", "=1+1", "NA"], extra=extra)
    (tmp_path / "f.csv").write_text(fleet_to_csv(fleet))
    again = read_fleet(tmp_path / "f.csv")
    assert as_lists(again) == as_lists(fleet) == as_lists(pickle.loads(pickle.dumps(fleet)))
    assert again.name == ("007", "'=1+1", "NA")
    assert pd.read_csv(tmp_path / "f.csv").columns[-1] == '\'=a,"b"'


def test_they_stay_with_their_devices_in_a_sample(command):
    Path("f.csv").write_text("rate,upload_time,energy\n1,1,10\n2,1,20\n3,1,30\n")
    for out in ("a.csv", "a.json"):
        assert command("generate --family f.csv -n 7 --out", out)[0] == 0
    for fleet in (read_fleet("a.csv"), read_instance("a.json").fleet):
        assert fleet.extra["energy"].tolist() == (10 * fleet.rate).tolist()
