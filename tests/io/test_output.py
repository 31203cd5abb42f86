import pytest

from contrasent.core.errors import InputError
from contrasent.io.output import check_output, write_output


@pytest.mark.parametrize(("name", "cause"), [("a.csv", "as JSON"), ("no/a.json", "cannot write")])
def test_an_output_is_checked_beforehand(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name, "results", ".json")


def test_an_output_replaces_the_file_and_leaves_no_draft(tmp_path):
    for text in ("[1, 2, 3]", '"é"'):
        write_output(tmp_path / "a.json", text.encode())
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [("a.json", '"é"'.encode())]
