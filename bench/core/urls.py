"""URLs of databases and object stores, which are only ever shown or stored without their secrets."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from twinbench.core.errors import UserError

# One slash is what remains of a URL that has been through `Path`.
_SCHEME = r"[A-Za-z][A-Za-z0-9+._-]+:/"
_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])"
# A port isn't a password, even if an @ comes later. It follows a web server, or a user's @, or has a
# database and parameters after it.
_PORT = rf"(?:https?://[^:/]*:\d+/|{_SCHEME}/?[^:/@]*(?:@[^:/@]*:\d+/|:\d+/[\w-]*\?\w+=))"
# People don't escape the @, / or # in a password. So it ends at the first @ that a host and a port follow,
# or else at the last @ that a host and a slash follow, or else at the last @ of all.
_PASSWORD = re.compile(
    rf"\b(?!{_PORT})(?P<user>{_SCHEME}/?[^:/#?\s\[]*):"
    rf"(?P<secret>.*?(?=@{_HOST}:\d+/)|.*(?=@[^@/?#&=\s]*/)|(?!\d+/).*)@",
    re.DOTALL,
)
_HOST_AND_PORT = re.compile(rf"{_HOST}:\d+/")
# A "password" that holds this may really be the host, and the start of a path, parameters or a table's name.
_PORT_OR_HOST_INSIDE = re.compile(r"(^\d+|@[\w.,:%\[\]-]*)[/?#]")
_SECRET_PARAMETER = re.compile(
    r"(?<=[?&;])[\w.-]*(pass|pwd|secret|token|key|sig|credential|odbc_connect)[\w.-]*=(?P<secret>[^&#]*)&?",
    re.IGNORECASE,
)
# As libpq and ODBC take it, in place of a URL.
_PASSWORD_SETTING = re.compile(r"[\s;](password|pwd) ?= ?('[^']*'|\S*)", re.IGNORECASE)


def scheme_of(location: object) -> str:
    """Such as `s3` or `postgresql+psycopg`, in lower case. Empty for anything but a URL."""
    found = re.match(rf"{_SCHEME}/", location) if isinstance(location, str) else None
    return found[0].removesuffix("://").lower() if found else ""


def is_url(location: object) -> bool:
    """Whether a text or a `Path` was given as a URL."""
    return bool(re.match(_SCHEME, str(location)))


def without_secrets(text: str) -> str:
    """A URL or a connection string without its password, keys and tokens. Any other text stays as it is."""
    if not re.search(_SCHEME, text):
        return _PASSWORD_SETTING.sub("", text)
    text = _PASSWORD.sub(r"\g<user>@", text)
    text, removed = _SECRET_PARAMETER.subn("", text)
    return re.sub(r"[?&](?=#|$)", "", text) if removed else text


def hide_secrets(message: str, url: str) -> str:
    """A driver's message, with stars wherever it repeats a secret of `url`."""
    found = [*_PASSWORD.finditer(url), *_SECRET_PARAMETER.finditer(url)]
    secrets = {spelling for each in found for spelling in (each["secret"], unquote(each["secret"]))}
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, "***")
    return message


def without_secrets_of(message: str, arguments: Iterable[str]) -> str:
    """A message that may quote any of a command's arguments, without the secrets of the URLs among them."""
    for argument in filter(re.compile(_SCHEME).search, arguments):
        for found in _PASSWORD.finditer(argument):
            message = message.replace(f":{found['secret']}@", "@")
        for found in _SECRET_PARAMETER.finditer(argument):
            message = message.replace(found[0], "")
    return message


def with_escaped_password(url: str) -> str:
    """The URL with its password escaped, so that no parser takes a part of it for the host and shows that.

    A URL that could name either of two hosts raises `UserError`, lest the password go to the wrong one.
    """
    found = _PASSWORD.search(url)
    if found and _PORT_OR_HOST_INSIDE.search(found["secret"]) and not _HOST_AND_PORT.match(url, found.end()):
        raise UserError(
            "Can't tell which host this URL names, since an @ may belong to its password or to a name after "
            "the host. Write its user and port too, as in USER:PASSWORD@HOST:PORT/ or USER@HOST:PORT/."
        )
    return _PASSWORD.sub(lambda found: f"{found['user']}:{quote(unquote(found['secret']), safe='')}@", url)
