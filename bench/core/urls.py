"""URLs of databases and object stores, which are only ever shown or stored without their secrets."""

import re
from urllib.parse import quote, unquote

# One slash is what remains of a URL that has been through `Path`.
_SCHEME = r"[A-Za-z][A-Za-z0-9+._-]+:/"
# The password ends at the last @, since people don't escape the @, / or # in theirs.
_PASSWORD = re.compile(rf"(?P<user>{_SCHEME}/?[^:/#?\s]*):(?P<secret>.*)@")
_SECRET_PARAMETER = re.compile(
    r"(?<=[?&;])[\w.-]*(pass|pwd|secret|token|key|sig|credential|odbc_connect)[\w.-]*=(?P<secret>[^&#]*)&?",
    re.IGNORECASE,
)


def scheme_of(location: object) -> str:
    """Such as `s3` or `postgresql+psycopg`, in lower case. Empty for anything but a URL."""
    found = re.match(rf"{_SCHEME}/", location) if isinstance(location, str) else None
    return found[0].removesuffix("://").lower() if found else ""


def without_secrets(text: str) -> str:
    """A URL, or a message that quotes one, without the URL's password, keys and tokens."""
    if not re.search(_SCHEME, text):
        return text
    text = _PASSWORD.sub(r"\g<user>@", text)
    text, removed = _SECRET_PARAMETER.subn("", text)
    return re.sub(r"[?&](?=#|$)", "", text) if removed else text


def hide_secrets(message: str, url: str) -> str:
    """A driver's message, with stars wherever it repeats a secret of `url`."""
    found = [*_PASSWORD.finditer(url), *_SECRET_PARAMETER.finditer(url)]
    secrets = {spelling for each in found for spelling in (each["secret"], unquote(each["secret"]))}
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, "***")
    return without_secrets(message)


def with_escaped_password(url: str) -> str:
    """So that no parser takes a part of the password for the host, and then names it in an error."""
    return _PASSWORD.sub(lambda found: f"{found['user']}:{quote(unquote(found['secret']), safe='')}@", url)
