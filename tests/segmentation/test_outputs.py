import pytest

from segmentation import InputError
from segmentation.outputs import Outputs


def test_command_replaces_its_own_earlier_output(tmp_path):
    for content in (b"first", b"second"):
        Outputs("score").write(tmp_path / "new/a.csv", content)
    assert (tmp_path / "new/a.csv").read_bytes() == b"second"


@pytest.mark.parametrize("history", ["by hand", "by another command", "edited since", "renamed"])
def test_any_other_file_needs_overwrite(tmp_path, history):
    path = tmp_path / "a.csv"
    if history != "by hand":
        Outputs("report" if history == "by another command" else "score").write(path, b"first")
    if history == "renamed":
        path = path.rename(tmp_path / "kept.csv")
    elif history != "by another command":
        path.write_bytes(b"precious")
    before = path.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        Outputs("score").write(path, b"second")
    assert path.read_bytes() == before
    Outputs("score", overwrite=True).write(path, b"second")
    assert path.read_bytes() == b"second"


def test_failure_half_way_leaves_the_earlier_file(tmp_path):
    Outputs("score").write(tmp_path / "a.csv", b"first")
    with pytest.raises(ZeroDivisionError):
        Outputs("score").write(tmp_path / "a.csv", (bytes(1 // count) for count in (1, 0)))
    assert (tmp_path / "a.csv").read_bytes() == b"first"
    assert not list(tmp_path.glob("*.partial"))
