"""A model's files: from the Hugging Face cache, or downloaded into it."""

import errno
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import huggingface_hub as hub
from huggingface_hub import constants, errors

from twinbench.core.errors import UserError
from twinbench.core.progress import notice

T = TypeVar("T")
_PROBE_SECONDS = 10
_BUSY = (408, 429, 500, 502, 503, 504)
_WAIT_SECONDS = (1, 2, 4, 8)
_LONGEST_WAIT = 60
_BY_HAND = "Or copy the model into a folder, and give that as the encoder."


def cached_file(repository: str, revision: str, name: str) -> Path | None:
    """The file, if it has been downloaded. It makes no network call."""
    try:
        cached = hub.try_to_load_from_cache(repository, name, revision=revision)
    except errors.HFValidationError as error:
        raise UserError(f"The encoder {repository!r} is neither a folder nor a name on the hub.") from error
    return Path(cached) if isinstance(cached, str) else None


def model_file(repository: str, revision: str, name: str, by_hand: str = _BY_HAND) -> Path:
    """The file, downloaded if need be. `by_hand` ends the message of a failure."""

    def download() -> Path:
        # Without a network, the download itself would retry for minutes.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, name, revision=revision), timeout=_PROBE_SECONDS)
        return Path(hub.hf_hub_download(repository, name, revision=revision))

    return cached_file(repository, revision, name) or _with_retries(download, repository, by_hand)


def file_names(repository: str, revision: str) -> list[str]:
    """The paths of the repository's files."""
    api = hub.HfApi()
    return _with_retries(lambda: api.list_repo_files(repository, revision=revision), repository, _BY_HAND)


def snapshot_folder(repository: str, commit: str) -> Path:
    """Where the cache keeps the files of that commit. It may not exist yet."""
    return Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", commit)


def _with_retries(request: Callable[[], T], repository: str, by_hand: str) -> T:
    waits = iter(_WAIT_SECONDS)
    while True:
        try:
            return request()
        except Exception as error:  # the hub lets its HTTP client's errors through, with no common base
            answers = (each.response for each in _causes(error) if isinstance(each, errors.HfHubHTTPError))
            answer = next(answers, None)
            status = None if answer is None else answer.status_code
            if answer is None or status not in _BUSY or (wait := next(waits, None)) is None:
                raise UserError(
                    f"Could not download {repository}: {_why(error, status)} {by_hand}"
                ) from error
            asked = answer.headers.get("Retry-After", "")
            wait = min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else wait
            notice(f"The hub is busy (HTTP {status}). Trying again in {wait} s.")
            time.sleep(wait)


def _why(error: BaseException, status: int | None) -> str:
    """The cause and its cure."""
    causes, address = list(_causes(error)), urlsplit(constants.ENDPOINT)
    host = address.hostname or ""
    if status in _BUSY:
        return f"{host} is still busy (HTTP {status}). Try again later."
    if status in (401, 403, 404):
        return (
            f"{host} answered HTTP {status}, and no folder has that name. Check the name and revision; a "
            "private or gated model needs HF_TOKEN."
        )
    if status not in (None, 407):
        return f"{host} answered HTTP {status}. Try again later."
    if any(isinstance(each, errors.OfflineModeIsEnabled) for each in causes):
        return "HF_HUB_OFFLINE is set, and it isn't in the cache. Unset that."
    if any("CERTIFICATE_VERIFY_FAILED" in str(each) for each in causes):
        return f"the certificate of {host} isn't trusted. Set SSL_CERT_FILE to your organisation's bundle."
    for each in causes:
        if isinstance(each, OSError) and each.errno in (
            errno.ENOSPC,
            errno.EDQUOT,
            errno.EACCES,
            errno.EROFS,
        ):
            return f"{each.strerror} in {constants.HF_HUB_CACHE}. Set HF_HOME to another folder."
    if {address.scheme, "all"} & getproxies().keys() and not proxy_bypass(host):
        variable = f"{address.scheme.upper()}_PROXY"
        return f"the proxy refused or didn't answer ({type(error).__name__}). Check {variable} and NO_PROXY."
    return f"no connection to {host} ({type(error).__name__}). Check the network."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
