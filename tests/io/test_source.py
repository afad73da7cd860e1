import os

from bayestwostep.io.source import open_source


def test_a_path_that_shares_our_place_in_the_file_reads_it_all(tmp_path):
    """On macOS, opening /dev/fd/N is a dup of N."""
    content = bytes(range(256)) * 200
    (tmp_path / "file").write_bytes(content)
    with open_source(str(tmp_path / "file")) as source:
        with source.plain_path() as path, open(os.dup(int(os.path.basename(path))), "rb") as file:
            assert file.read() == content
        assert source.stream().read() == content
