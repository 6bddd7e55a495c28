from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wflopt import InputError, read_fleet, read_rounds
from wflopt.files import csv_cells, text_files

FORMS = Path(__file__).with_name("forms")


@pytest.fixture
def read(tmp_path):
    def read_text(text, reader=read_fleet, encoding="utf-8"):
        (tmp_path / "f.csv").write_bytes(text.encode(encoding))
        return reader(tmp_path / "f.csv")

    return read_text


@pytest.mark.parametrize("path", sorted(FORMS.glob("same-*")), ids=lambda path: path.stem)
def test_every_form_gives_the_same_fleet(path):
    fleet = read_fleet(path)
    assert fleet.name == ("Pixel 4a", "T\u00e9l\u00e9phone de Zo\u00e9", "007", "NA")
    assert fleet.rate.tolist() == [25.5, 1.25, 15.75, 40]
    assert fleet.upload_time.tolist() == [0.39, 2.4, 0.16, 0.28]
    assert fleet.weight.tolist() == [67, 313, 375, 120]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("duplicate-name", "row 3, column name: 'Pixel 4a' is a duplicate"),
        ("empty-rate", "row 3, column rate: the cell is empty"),
        ("missing-column", "row 1: the column upload_time is missing"),
        ("nan", "row 3, column upload_time: 'nan' is not a finite number"),
        ("negative-upload", "row 3, column upload_time: must be greater than 0"),
        ("no-devices", "no devices"),
        ("unit-in-cell", "row 3, column upload_time: '240 ms'.*unit"),
        ("unit-in-header", "row 1, column upload_time: .* unit 'ms'"),
        ("zero-rate", "row 3, column rate: must be greater than 0"),
    ],
)
def test_every_refused_form_names_its_cause(name, message):
    with pytest.raises(InputError, match=message):
        read_fleet(FORMS / f"refused-{name}.csv")


@pytest.mark.parametrize(
    ("text", "rate", "weight"),
    [
        ('\ufeff"a\r\nb"\r\n\r\n\r\nrate,upload_time\r\n\r\n7,1\r\n', [7], [1]),
        ("title\r\r,rate,upload_time\r,7,1\r\r, 8,1\r", [7, 8], [1, 1]),
        ('5" phones\nrate,upload_time\n7,1\n', [7], [1]),
        ("sep=;\nrate;upload_time\n1,5;2\n", [1.5], [1]),
        ("rate,upload_time\r1.5,2\r2.5,1", [1.5, 2.5], [1, 1]),
        ('"rate","upload_time"\n"1,5","0,25"\n', [1.5], [1]),
        ('rate,upload_time,weight\n"1,234.5",0.5,"12,345"\n', [1234.5], [12345]),
        ("rate;upload_time;weight\n1.234,5;0,5;1.234\n", [1234.5], [1234]),
        ("rate;upload_time\n1\u00a0234;2\n", [1234], [1]),
        ("rate;upload_time\n1,234;0,5\n", [1.234], [1]),
        ("rate,upload_time\n1.234,2\n", [1.234], [1]),
        ("Rate (samples/s),Upload time [s],weight\n 1.5E+3 , 2 ,\n", [1500], [1]),
        ("rate,upload_time,weight\uff08samples\uff09\n3,1,7\n", [3], [7]),
        ("rate,upload_time\n3,1,\n  \n4,1,\n", [3, 4], [1, 1]),
        ("rate;upload_time\n" + "2;1\n" * 300 + "2,5;1\n", [2] * 300 + [2.5], [1] * 301),
        ('"a title,\nin two lines"\nrate,upload_time\n7,1\n', [7], [1]),
    ],
)
def test_other_ways_to_write_a_fleet(read, text, rate, weight):
    fleet = read(text)
    assert (fleet.rate.tolist(), fleet.weight.tolist()) == (rate, weight)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rate;upload_time\n1.234;2\n", "row 2, column rate: '1.234' can be read in two ways"),
        ("rate\tupload_time\n1,234\t2\n", "two ways"),
        ('rate,upload_time\n"1,234",0.5\n', "two ways"),
        ("rate;upload_time\n1,5;2\n2.5;1\n", "row 3, column rate: '2.5' has a decimal point"),
        ("rate;upload_time\n" + "2,5;1\n" * 300 + "1.250;1\n", "row 302, column rate"),
        ("name,rate,upload_time\na,25,5,0,39\n", "row 2 has more cells"),
        ("rate,upload_time\n" + "1,1\n" * 300 + "1,1,1\n", "row 302 has more cells"),
        ('name,rate,upload_time\n"a,1,1\nb,1,1\n', "row 2: a quotation mark"),
        ("rate,upload_time\nTRUE,1\n", "row 2, column rate: 'TRUE'"),
        ("rate,upload_time\n1,inf\n", "row 2, column upload_time"),
        ("rate,upload_time\n50%,1\n", "row 2, column rate: '50%'"),
        ("rate,upload_time,weight\n1,1,5\n\n1,1,\n", "row 4, column weight: the cell is empty"),
        ("rate,Rate,upload_time\n1,1,1\n", "both read as the column rate"),
        ("name,rate,upload_time\na,1,1\nTotal,1,1\n", "row 3, column name: 'Total' looks like"),
        ("device,rate,upload_time\nTotal,3,3\na,1,1\n", "row 2, column 1: 'Total' looks like"),
        ("rate,name,upload_time\n1,a,1\n1,All,1\n", "row 3, column name: 'All' looks like"),
        ("name,rate,upload_time,max_batch\na,900,2,\nb,1,200,3,\n", "row 3 has more cells"),
        ("rate,upload_time,notes\n800,2,5,\n", "row 2 has more cells"),
        ('rate,upload_time,notes\n1,1,x\n2,2,"\n3,3,"\n4,4,x\n', "row 3: a quotation mark here"),
        ("rate,upload_time,weight\n12,2,950\n9,3,1.200\n", "row 3, column weight: .* two ways"),
        ("round,name,rate,upload_time\n,,,\n", "no devices"),
        ("rate,upload_time\n,\n", "no devices"),
        ("", "empty"),
        ("rate,upload_time,round\n1,1,1\n1,1,2\n", "lists 2 rounds"),
        ("rate,upload_time,round\n1,1,1\n1,1,3\n", "round 2 has no devices"),
        ("rate,upload_time,round\n1,1,1\n1,1,1.5\n", "row 3, column round"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("rate,upload_time\n20,1\n30,2\n10,0.5\n60,3.5\n", 5),
        ("rate,upload_time\n60,3.5\n20,1\n30,2\n10,0.5\n", 2),
        ("rate,upload_time\n20,1\n30,2\n10,0.5\n\n20,1.17\n60,3.5\n", 6),
        ("name;rate;upload_time\na;20;1\nb;30;2\nc;10;0,5\nYhteensä;60;1,166666667\n", 5),
        ("id,rate,upload_time\na,30,0.67\nb,30,0.67\nc,30,0.34\nΣ,90,1.67\n", 5),
        ("name,rate,upload_time\na,20,1\n汇总,20,1\n", 3),
        ("name,rate,upload_time\na,20,1\nb,30,2\nc,10,0.5\nTotal (n=3),60,3.5\n", 5),
        ("name,rate,upload_time\na,20,1\nb,30,2\nSite A Total,50,3\nc,9,1\nd,8,2\ne,7,1\n", 4),
        ("name,rate,upload_time\na,2,1\nb,3,2\nc,4,1\nnorth,9,4\nd,8,2\ne,7,1\nf,1,1\n", 5),
        ("name,rate,upload_time\nnorth,9,4\na,2,1\nb,3,2\nc,4,1\nd,8,2\ne,7,1\n", 2),
        ("name,rate,upload_time\na,20,1\nb,30,2\nc,10,3\nwhole fleet,60,2\n", 5),
    ],
)
def test_a_row_of_sums_or_means_is_no_device_under_any_label(read, text, row):
    with pytest.raises(InputError, match=f"row {row}, column .*Delete the row"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "rate,upload_time\n10,1\n20,2\n30,3\n",
        "rate,upload_time\n1,1\n2,2\n3,3\n2,2\n",
        "rate,upload_time\n" + "12.5,0.25\n" * 5,
        "rate,upload_time\n20,1\n30,2\n10,0.5\n60,3\n",
        "rate,upload_time\n" + "".join(f"{2**k},{2**k}\n" for k in range(12)),
        "rate,upload_time\n20,1\n60,3.5\n30,2\n10,0.5\n",
        "name,rate,upload_time\na,20,1\nb,30,2\nc,10,0.5\nd,60,3.5\n",
        "name,rate,upload_time\na,20,1\nb,30,2\nc,10,0.5\nserver 1,60,3.5\n",
    ],
)
def test_a_device_that_only_resembles_a_summary_is_read(read, text):
    assert len(read(text)) == text.count("\n") - 1


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_told_how_to_save(read, encoding):
    with pytest.raises(InputError, match="CSV UTF-8"):
        read("name,rate,upload_time\nZo\u00e9,1,1\n", encoding=encoding)
    with pytest.raises(InputError, match="CSV UTF-8"):
        read("rate,upload_time,note\n" + "1,1,\n" * 9000 + "1,1,\u00e9\n", encoding=encoding)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "quoting": 1}])
def test_what_pandas_writes_reads_back_exactly(read, style):
    rate = np.random.default_rng(0).lognormal(0, 9, 50)
    names = [f'a,"b"; {k}\nc' for k in range(50)]
    caps = [np.nan, np.inf, *range(1, 49)]
    table = pd.DataFrame({"name": names, "rate": rate, "upload_time": 1, "max_batch": caps})
    fleet = read(table.to_csv(**style))
    assert (fleet.name, fleet.rate.tolist()) == (tuple(names), rate.tolist())
    assert fleet.max_batch.tolist() == [np.inf, np.inf, *range(1, 49)]


def test_a_misspelt_column_is_named(command):
    Path("f.csv").write_text("rate,upload_time,wieght\n1,1,5\n")
    assert "'wieght'" in command("solve f.csv --deadline 2 --method enumerate")[2]


def test_each_round_has_its_own_devices(read):
    first, second = read("round,name,rate,upload_time\n2,a,5,1\n1,a,3,1\n1,b,4,1\n", read_rounds)
    assert (first.name, first.rate.tolist(), second.rate.tolist()) == (("a", "b"), [3, 4], [5])


def test_a_file_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(csv_cells, "MAX_DEVICES", 10)
    with pytest.raises(InputError, match="more than 10 rows"):
        read("rate,upload_time\n" + "1,1\n" * 300)
    monkeypatch.setattr(text_files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="the limit is 10"):
        read("rate,upload_time\n1,1\n")
