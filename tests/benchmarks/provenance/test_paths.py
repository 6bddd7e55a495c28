"""Neither a file's name nor a message tells of the folders on its user's machine."""

from pathlib import Path

import pytest

from wflopt.benchmarks.provenance.paths import Project
from wflopt.benchmarks.provenance.redaction import without_folders


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("cannot open '/my data/set 1/a.csv'", "cannot open 'a.csv'"),
        ("see /var/log/x.log or C:\\Users\\me\\y.log", "see x.log or y.log"),
        ("1/3 of iid/uniform/n=3, at https://a.org/b/c", None),
    ],
)
def test_free_text_loses_its_folders_and_nothing_else(text, short):
    assert without_folders(text, Project({})) == (short or text)


def test_a_far_file_is_found_again_by_a_name_that_shows_none_of_its_folders(tmp_path):
    far = tmp_path / "clients/acme/rates.txt"
    far.parent.mkdir(parents=True)
    far.touch()
    project = Project({})
    name = project.name_of(far)
    assert name.endswith("/rates.txt")
    assert not set(name.split("/")) & set(far.parent.parts)
    assert "acme" not in project.name_of(far.parent)
    for path in (far, far.parent, Path.home(), Path(far.anchor)):
        assert project.path_of(project.name_of(path)) == str(path)
