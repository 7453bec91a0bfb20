import errno

import pytest

from cvtmesh import CvtmeshError
from cvtmesh.files import replacing


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(CvtmeshError, match=r"a\.txt: No space"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_companions_move_too_and_links_and_modes_are_kept(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "link.txt"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
        draft.with_suffix(".h5").write_text("heavy")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)
    assert (tmp_path / "link.h5").read_text() == "heavy"


@pytest.mark.parametrize("name", ["absent/a.txt", "folder"])
def test_an_impossible_place_is_refused(tmp_path, name):
    (tmp_path / "folder").mkdir()
    with pytest.raises(CvtmeshError, match="cannot write"), replacing(tmp_path / name) as draft:
        draft.write_text("new")
