"""Telling a failure of the connection to a remote speaker from a failure of the speaker."""

# By name, so that no client library need be imported. A subclass counts too.
_CONNECTION_ERRORS = {
    *("ConnectionError", "TimeoutError", "gaierror", "SSLEOFError", "URLError", "IncompleteRead"),  # Python's own
    *("Timeout", "ChunkedEncodingError", "ProtocolError"),  # requests and urllib3
    *("TransportError", "ClientConnectionError", "ClientPayloadError"),  # httpx and aiohttp
    "APIConnectionError",  # the clients of language models
}
# A 500 is not among them: it is how a server reports that the agent raised.
_TRY_AGAIN_STATUSES = (408, 429, 502, 503, 504, 529)
_HTTP_ERRORS = range(400, 600)
_LONGEST_CHAIN = 20


class ConnectionFailure(Exception):
    """A dialogue was cut off through no fault of its own."""


def _http_status(error: BaseException) -> int | None:
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status"):
            status = getattr(holder, name, None)
            if isinstance(status, int) and status in _HTTP_ERRORS:
                return status
    return None


def is_connection_failure(error: BaseException) -> bool:
    """Whether `error`, or one that led to it, says that a call did not get through."""
    link: BaseException | None = error
    for _ in range(_LONGEST_CHAIN):
        if link is None:
            break
        if status := _http_status(link):
            return status in _TRY_AGAIN_STATUSES
        if any(kind.__name__ in _CONNECTION_ERRORS for kind in type(link).__mro__):
            return True
        link = link.__cause__ or link.__context__
    return False
