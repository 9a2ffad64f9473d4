"""A dataset in our cache is checked and fetched again. A user's own copy is taken as it is."""

import pytest

from mlbt_convlab.compat import sources
from mlbt_convlab.errors import MLBTError

ARCHIVE = "unified_datasets/woz/data.zip"
CONTENT = b"hello\n"
BLOB_ID = "ce013625030ba8dba906f756967f9e9ca394464a"


def write(path, content):
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    return path


@pytest.fixture
def published(tmp_path, monkeypatch):
    """An empty cache, and a folder in the place of ConvLab's repository."""
    monkeypatch.setattr(sources, "BASE_URL", (tmp_path / "published").as_uri())
    monkeypatch.setattr(sources, "convlab_folder", lambda: None)
    monkeypatch.setitem(sources.BLOB_IDS, ARCHIVE, BLOB_ID)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("MLBT_DATA", raising=False)
    return write(tmp_path / "published" / ARCHIVE, CONTENT)


@pytest.mark.parametrize("get", [lambda: sources.obtain(ARCHIVE), lambda: sources.dataset_path("woz")])
def test_a_damaged_download_is_fetched_again_and_a_whole_one_is_not(published, get):
    get().write_bytes(CONTENT[:3])
    assert get().read_bytes() == CONTENT
    published.unlink()
    assert get().read_bytes() == CONTENT


def test_without_a_network_a_damaged_download_is_named_and_kept(published):
    cached = sources.dataset_path("woz")
    cached.write_bytes(b"cut")
    published.unlink()
    with pytest.raises(MLBTError, match="data.zip is damaged. Cannot download .* MLBT_DATA"):
        sources.dataset_path("woz")
    assert cached.read_bytes() == b"cut"


def test_a_users_own_copy_and_a_dataset_without_a_checksum_are_left_alone(published, tmp_path, monkeypatch):
    own = write(tmp_path / "own" / ARCHIVE, b"another version")
    unpinned = write(tmp_path / "cache/mlbt-convlab/data/unified_datasets/mine/data.zip", b"mine")
    monkeypatch.setenv("MLBT_DATA", str(tmp_path / "own"))
    assert sources.dataset_path("woz") == sources.obtain(ARCHIVE) == own
    assert sources.dataset_path("mine") == unpinned
    assert (own.read_bytes(), unpinned.read_bytes()) == (b"another version", b"mine")
