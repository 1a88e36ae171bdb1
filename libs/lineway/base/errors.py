"""Errors whose message is written for the person who caused them."""


class LinewayError(Exception):
    """The CLI prints the message without a traceback; the HTTP services answer with `status`."""

    status = 400


class UnauthorizedError(LinewayError):
    status = 401


class ForbiddenError(LinewayError):
    status = 403


class NotFoundError(LinewayError):
    status = 404


class ConflictError(LinewayError):
    status = 409


class TooLargeError(LinewayError):
    status = 413


class UnavailableError(LinewayError):
    """A dependency is down or overloaded: the same request may succeed later."""

    status = 503
