"""The files of the WDC Schema Matching Benchmark, which holds `t2d-sm` and `sotab-sm`."""

from twinbench.datasets.download import RemoteFile, github_url

ORIGIN = "The WDC Schema Matching Benchmark, https://github.com/wbsg-uni-mannheim/wdc-smb"
BOARD_SPLITS = ("test",)
DEVELOPMENT_SPLITS = ("train", "valid")


def wdc_source(dataset: str, path: str, checksum: str) -> RemoteFile:
    """A zip archive under the repository's `data/`."""
    url = github_url("wbsg-uni-mannheim/wdc-smb", "30049e5085ba20598ec13bcfa6028e1d793b93c4", f"data/{path}")
    return RemoteFile(dataset, path.rpartition("/")[2], url, checksum)
