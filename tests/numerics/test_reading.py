import io
import itertools
import os
import subprocess
import sys
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import numerics
from numerics import InputError
from numerics.errors import Notice
from numerics.io.matrices import read_data
from numerics.io.reading import MOST_BYTES
from numerics.io.spectra import MOST_EIGENVALUES, read_eigenvalues

pytestmark = pytest.mark.filterwarnings("error")

VALUES = (Fraction(1, 10), Fraction(9, 4), Fraction(3))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "spectrum.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def refusal(source):
    with pytest.raises(InputError) as caught:
        read_eigenvalues(source)
    message = str(caught.value)
    assert message.startswith("spectrum: ") and "\n" not in message and len(message) < 200
    return message


@pytest.mark.parametrize(
    "content",
    [
        "0.1\n2.25\n3",
        "0.1\r\n\r\n2.25\r\n3\r\n\x1a",
        "0.1\r2.25\r3\r",
        "0.1,2.25,3\n",
        "0.1, 2.25, 3,\n",
        "0.1,\t2.25,\t3",
        "0.1;2.25;3",
        "0.1\t2.25\t3",
        "  0.1   2.25 3 ",
        "0,1\n2,25\n3\n",
        "0,1\n2,25\n3,0\n",
        "0,100\n2,250\n3,000\n",
        "0,1;2,25;3",
        "0,1 2,25 3",
        '"0,1","2,25","3"',
        "sep=;\n;λ;\n;0,1;\n;;\n;2,25;\n;3;\n",
        "Spectrum of run 3, 2020-01-31\n\neigenvalue\n0.1\n2.25\n3\n",
        "3 eigenvalues of the covariance\n0.1\n2.25\n3\n",
        "Eigenvalues,,\nx1,x2,x3\n0.1,2.25,3\n",
        "# 3 values\n1e-1 # the least\n9/4\n0.3D+01\n",
        "1.*^-1\n2.25d0\n3D0\n",
        "[0.1, 2.25, 3]",
        "```csv\nRun 3\nalpha = 0.5\n0.1\n2.25\n3\n```",
        "[\n 0.1,\n 2.25,\n 3\n]",
        "Größe\n0,1\n2,25\n3".encode("cp1252"),
        *("0.1\r\n2.25\r\n3".encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        npy([0.1, 2.25, 3]),
        npy(np.array([[0.1, 2.25, 3]], dtype="float32")),
        npy([[0.1], [2.25], [3]]),
    ],
)
def test_files_as_people_save_them(saved, content):
    assert read_eigenvalues(saved(content)) == VALUES


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("1,234\n2,345\n", "line 1: '1,234' may mean 1.234 or 1234"),
        ("999\n1,234\n", "line 2: '1,234' may mean"),
        ("\n1,5\n", "line 2: '1,5' may be one number or two"),
        ("1,234.5", "one number or two"),
        ("2;1.234,5", "remove the thousands separators"),
        ("2020 data\n1\n2", "start a title with #"),
        ("1,000,000", "thousands"),
        ("1,5, 2,5", "line 1: '1,5, 2,5' may be one number or two"),
        ("1.5\n2,5\n", "line 2: '2,5' may mean 2.5 or 25; use one decimal mark"),
        ("0,5\n1,5x\n2,5", "line 2, value 2 is not a number"),
        ("times,value\n1,5\n2,7\n", "found 2 columns"),
        (",0\n0,1.5\n1,\n2,3.5\n", "line 3, value 2 is empty"),
        ('value\n1.5\n""\n3.5\n', "line 3 is empty"),
        (",0\na,1.5\nb,2.5\nTotal,4\n", "named 'Total'"),
        ("λ\n1\n2".encode("utf-16-le"), "save it as CSV in UTF-8"),
        ("1 2\n3 4\n", "one column or one row"),
        ("1;;2", "line 1, value 2 is empty"),
        ("value\n\n1\n-2\n", "line 4 is negative"),
        ("1 2 \N{MINUS SIGN}1e-3", "line 1, value 3 is negative, beyond round-off"),
        ("1\n2\ntotal\n", "line 3 is not a number"),
        ("1\n#DIV/0!\n2\n", "line 2 is not a number"),
        ("1\n1e999999999\n", "line 2 is not a number"),
        ("x,2,3\n4,5,6", "got 'x'; start a title with #"),
        ("0\n0.0\n", "every eigenvalue is zero"),
        ("", "no numbers"),
        ("eigenvalue\n", "no numbers"),
        (b"PK\x03\x04\x14\x00", "neither text nor .npy"),
        (npy([1.0, np.nan]), "spectrum: entry 2 is not a number"),
        (npy([1j]), "real numbers"),
        (npy(np.eye(2)), "one column or one row"),
        (npy(np.ones((2, 2, 2))), "3 dimensions"),
        (npy(np.ones(0)), "no numbers"),
        (npy(np.ones(9))[:-5], "damaged"),
        (npy(np.array([Fraction(1)], dtype=object)), "never loaded"),
    ],
)
def test_refusals_name_the_line(saved, content, said):
    assert said in refusal(saved(content))


@pytest.mark.parametrize(
    "first",
    ["nan", "-Inf", "NA", "#N/A", "1.5x", "O.5", "l2", "q1.5", "1..5", "o,5", "about 0.5", "ca. 5", "?"],
)
def test_a_bad_first_value_is_not_a_header(saved, first):
    assert "line 1" in refusal(saved(f"{first}\n2\n3\n"))


def test_zeros_are_dropped_with_a_notice(saved):
    with pytest.warns(Notice, match="2 zeros, the first at line 2"):
        assert read_eigenvalues(saved("0.1\n0\n2.25\n-0.0\n3")) == VALUES


def test_decimal_commas_that_could_be_an_index_get_a_notice(saved):
    with pytest.warns(Notice, match="decimal comma"):
        assert read_eigenvalues(saved("1,5\n2,5\n")) == (1.5, 2.5)


def test_sequences_and_arrays():
    assert read_eigenvalues([0.1, "9/4", 3]) == read_eigenvalues(np.array([0.1, 2.25, 3])) == VALUES
    assert "entry 2 is negative" in refusal([1, -1])
    assert "entry 1 is not a number" in refusal([True])
    assert "no numbers" in refusal([])
    for source in (None, 3, {1: 2}, {1, 2}, b"1"):
        assert "expected a file" in refusal(source)
    assert "one column or one row" in refusal(np.eye(2))


def test_what_is_not_a_file(tmp_path):
    assert "folder" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "absent")
    assert "not a valid path" in refusal("a\0b")
    os.mkfifo(tmp_path / "pipe")
    assert "pipe" in refusal(tmp_path / "pipe")


@pytest.mark.slow
def test_limits(saved):
    assert len(read_eigenvalues(saved("1 " * MOST_EIGENVALUES))) == MOST_EIGENVALUES
    assert "limit of 100000" in refusal(saved("1 " * (MOST_EIGENVALUES + 1)))
    assert "limit of 100000" in refusal(saved("1," * 5_000_000))
    assert "limit of 100000" in refusal(itertools.count(1))
    assert "too many cells" in refusal(saved("1" + "," * 5_000_000))
    assert "20 MB" in refusal(saved(b" " * (MOST_BYTES + 1)))


def noticed(read, *arguments, **options):
    """The result, and the text of its notices."""
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        return read(*arguments, **options), " ".join(str(notice.message) for notice in notices)


def gram_eigenvalues(kind, seed, size=12):
    """Half of them are round-off."""
    rows = np.random.default_rng(seed).standard_normal((size // 2, size)).astype(kind)
    return np.linalg.eigvalsh(rows.T @ rows)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("repair", [np.array, np.abs, lambda values: values.clip(0)])
def test_round_off_is_zero_however_it_is_saved(kind, repair, saved):
    for seed, size in enumerate((12, 12, 40, 300)):
        values = repair(gram_eigenvalues(kind, seed, size))
        texts = ("\n".join(f"{value:.18e}" for value in values), pd.Series(values).to_csv())
        for source in (values, values.tolist(), pd.Series(values), npy(values), *texts):
            found, said = noticed(
                read_eigenvalues, saved(source) if isinstance(source, str | bytes) else source
            )
            assert np.array(found, float) == pytest.approx(values[size // 2 :], rel=1e-7)
            assert f"dropped {size // 2} zeros" in said


def test_small_eigenvalues_that_are_not_round_off_are_kept():
    for values in (
        [1e-12, 1],
        [1e-9, 1, 2, 30],
        [1, 16777216],
        np.geomspace(1e-11, 3, 50),
        ["1e-400", "1e-399"],
    ):
        assert len(read_eigenvalues(values)) == len(values)
    with pytest.warns(Notice, match="round-off in single precision"):
        assert len(read_eigenvalues([2.38419e-07, 1.66717, 17.7136])) == 3
    with pytest.warns(Notice, match="2 zeros"):  # the negative one gives the precision away
        assert len(read_eigenvalues([-1.1e-07, 2.38419e-07, 1.66717, 17.7136])) == 2


@pytest.mark.slow
def test_keep_small(saved, run):
    path, model = saved("1e-20\n1\n2\n30\n"), {"kappa": 0.5, "digits": 8}
    with pytest.warns(Notice, match="--keep-small"):
        assert numerics.capacity(spectrum=path, **model).to_dict()["capacity"] == "0.73406545"
    kept = numerics.capacity(spectrum=path, keep_small=True, **model).to_dict()["capacity"]
    assert (
        kept == numerics.capacity(spectrum=[1e-11, 1, 2, 30], **model).to_dict()["capacity"] != "0.73406545"
    )
    status, out, err = run("capacity", "--kappa", 0.5, "--digits", 8, "--spectrum", path, "--keep-small")
    assert (status, err) == (0, "") and kept in out
    path = saved(npy(np.float32([5e-5, 1, 2, 30])))
    for command in ("energy --ansatz rs --kappa 0.5", "energy --beta 1", "simulate --dimension 4"):
        spectrum = "iid" if "beta" in command else path
        assert run(*command.split(), "--alpha", 3, "--spectrum", spectrum, "--keep-small")[::2] == (0, "")
    with pytest.raises(InputError, match="keep_small must be True or False"):
        numerics.capacity(spectrum=path, keep_small="no")


INDICES = {
    "counted": range(5),
    "shuffled": [3, 0, 4, 1, 2],
    "filtered": [17, 2, 40, 41, 9],
    "repeated": [0, 1, 0, 1, 2],
    "negative": [-2, -1, 0, 1, 2],
    "decimal": [0.5, 1.5, 2.25, 3, 4],
    "dates": pd.date_range("2020-01-30", periods=5),
    "names": ["Mazda RX4", "Merc 230", "a, b", "x", "Fiat X1-9"],
    "levels": pd.MultiIndex.from_product([["a"], [4, 1, 2, 0, 7]]),
    "named dates": pd.date_range("2020-01-30", periods=5, freq="h", name="when"),
    "named text": pd.Index(list("vwxyz"), name="name"),
    "named count": pd.Index([3, 0, 4, 1, 2], name="sample"),
}
STYLES = [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"sep": " ", "quoting": 2}, {"quoting": 1}]
TABLE = np.array([[5.1, -3.5, 1.4], [4.9, 3, -1.25], [-0.7, 3.2, 1.3], [4.6, 0.1, 1.5], [-5, 3.6, 0.2]])


@pytest.mark.parametrize("index", INDICES)
def test_an_index_of_pandas_is_never_data(index, saved):
    for style, whole, named in itertools.product(STYLES, (False, True), (False, True)):
        values = (TABLE * 100).round().astype(int) if whole else TABLE
        frame = pd.DataFrame(values, INDICES[index], ["a", "b", "c"] if named else None)
        series = frame.iloc[:, 0].abs().rename("value" if named else None)
        found, said = noticed(read_data, saved(frame.to_csv(**style)))
        assert np.array_equal(found.matrix, values) and "left out the first column" in said
        assert found.columns == list(map(str, frame.columns))
        found, said = noticed(read_eigenvalues, saved(series.to_csv(**style)))
        assert list(map(float, found)) == list(series) and "left out the first column" in said


@pytest.mark.parametrize(
    "header",
    ['"","a","b","c"', '"";"a";"b";"c"', '"a" "b" "c"', '"a","b","c"', "a\tb\tc", "Unnamed: 0,a,b,c", ""],
)
@pytest.mark.parametrize("names", [[1, 4, 5, 27, 8], ["Mazda RX4", "Merc 230", "b", "c", "Valiant"]])
def test_the_row_names_of_r_are_never_data(header, names, saved):
    separator = next((mark for mark in ",;\t" if mark in header), " ")
    rows = [separator.join([f'"{name}"', *map(str, row)]) for name, row in zip(names, TABLE, strict=True)]
    text = "\n".join([header, *rows])
    found, said = noticed(read_data, saved(text.replace(".", ",") if separator == ";" else text))
    assert np.array_equal(found.matrix, TABLE) and "left out the first column" in said
    assert found.columns == (["a", "b", "c"] if header else ["x1", "x2", "x3"])


@pytest.mark.parametrize(
    "content", ['"","x"\n"1",1\n"2",2\n"7",30', '"x"\n"1" 1\n"2" 2\n"7" 30', "0,1.0\n1,2.0\n2,30.0"]
)
def test_a_spectrum_beside_its_index(content, saved):
    with pytest.warns(Notice, match="left out the first column"):
        assert read_eigenvalues(saved(content)) == (1, 2, 30)


def test_what_may_be_an_index_or_a_header_is_named(saved):
    frame = pd.DataFrame(TABLE, INDICES["filtered"], [7, 2, 5])
    found, said = noticed(read_data, saved(frame.to_csv(header=False)))
    assert found.matrix.shape == (5, 4) and "kept 'x1', whose whole numbers may be an index" in said
    found, said = noticed(read_data, saved(frame.to_csv(index=False)))
    assert found.matrix.shape == (6, 3) and "kept the first row" in said
    assert "ignored a header of 3 names" in noticed(read_data, saved("a,b,target\n1.5,2.5\n3.5,4.5"))[1]
    for content, said in (
        ("a,b,c,\n1.5,2,3,17\n3.5,4,5,2", "ignored a header"),
        ("year,2019,2020\nA,1,2\nB,3,4", "kept the first row"),
        (",2.5,3\n1,2.5,1\n2,0.5,3", "took the first row as a header"),
        ("0\n1.5\n2.5", "header of a pandas Series"),
    ):
        assert said in noticed(read_data, saved(content))[1]
    assert read_data(saved("a,b,c\n0,1,2\n1.5,2.5,1")).matrix.shape == (2, 3)
    assert len(noticed(read_data, saved("a,b,label\n1.5,2,target\n2.5,1,other"))[0].matrix) == 2
    assert read_data(saved("My data\n7 2 3\n4 5 6\n")).matrix.shape == (2, 3)
    assert read_data(saved("index,b\n1.33,2\n1.5,5\n")).columns == ["index", "b"]


@pytest.mark.parametrize("labels", [[10, 9, 9, 10, 9], list("yxxyx"), [True, False, False, True, False]])
@pytest.mark.parametrize("names", [["a", "b", "c"], [0, 1, 2]])
def test_ids_and_labels_are_no_features(labels, names, saved):
    frame = pd.DataFrame(TABLE, INDICES["filtered"], names).assign(Class=labels, ID=INDICES["filtered"])
    again = pd.read_csv(io.StringIO(frame.to_csv()))
    texts = [
        each.to_csv(index=index) for each in (frame, again, frame.reset_index()) for index in (True, False)
    ]
    for source in (frame, again, *texts, "# " + texts[1]):
        source = saved(source) if isinstance(source, str) else source
        found, said = noticed(read_data, source)
        assert np.array_equal(found.matrix, TABLE) and "'Class', 'ID'" in said and found.labels is None
        found, said = noticed(read_data, source, "class")
        assert np.array_equal(found.matrix, TABLE) and "'Class'" not in said
        assert (list(found.labels), found.classes) == ([1, -1, -1, 1, -1], [str(labels[1]), str(labels[0])])
        found = read_data(source, labels, f"{names[2]}, ID")
        assert np.array_equal(found.matrix, np.c_[TABLE[:, 2], INDICES["filtered"]])
        assert list(found.labels) == [1, -1, -1, 1, -1]


def test_rows_that_are_mostly_text_are_not_titles(saved):
    found = read_data(saved("Ann Lee,1.5,dark red\nBo,2.5,pale blue\nCy,True,dark red\n"), "x3", ["x2"])
    assert (found.matrix.tolist(), list(found.labels)) == ([[1.5], [2.5], [1]], [-1, 1, -1])


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("1,5\n2,7\n", {}, "line 1: '1,5' may be one number or two"),
        ("1 2\n3 4 5\n", {}, "line 2 has 3 values, but line 1 has 2"),
        ("a,b,c\n,2.5,3\n1,2.5,1\n", {}, "line 2, value 1 is empty"),
        ("name,a\nAnn,NA\nBo,2.5\n", {}, "line 2, value 2 is not a number"),
        ("a,kind\n1.5,x\n2.5,y\n", {}, "--target the labels"),
        ("a,b\n1.5,0\n2.5,1\n", {"target": "c"}, "0 columns are named 'c', among .'a', 'b'"),
        ("a,a,b\n1.5,0,1\n2.5,1,2\n", {"columns": "a"}, "2 columns are named 'a'"),
        ("a,b\n1.5,0\n2.5,1\n", {"target": "b", "columns": "a,b"}, "not the target"),
        ("a,b\n1.5,0\n2.5,1\n", {"columns": []}, "no numbers"),
        ("a,b\n1.5,0\n2.5,1\n", {"target": [1, 0, 1]}, "one label for each of 2"),
        ("a,b\n1.5,0\n2.5,1\n3.5,2\n", {"target": "b"}, "two classes; got 3"),
        ("a,b\n1.5,1\n2.5,1.0\n", {"target": "b"}, "two classes; got 1"),
        ("a,b\n1.5,x\n2.5,\n", {"target": "b"}, "line 3, value 2 is missing"),
        ("a,b\n1.5,да\n2.5,ни\n3.5,x".encode("cp1251"), {"target": "b"}, "not in UTF-8"),
    ],
)
def test_refusals_of_data(content, options, said, saved):
    with pytest.raises(InputError, match=f"^data: .*{said}"):
        read_data(saved(content), **options)


def test_importing_the_reader_is_light():
    code = "import sys, numerics.io.reading; print({'numpy', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
