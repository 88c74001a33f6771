"""Refusals that every door turns into its own kind of answer."""


class Refusal(Exception):
    status = 400
    field = ""

    @property
    def headers(self) -> dict[str, str]:
        return {}


class Invalid(Refusal):
    status = 422

    def __init__(self, field: str, message: str) -> None:
        super().__init__(f"{field}: {message}")
        self.field, self.message = field, message


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TooMany(Refusal):
    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.retry_after)}


class Unavailable(Refusal):
    status = 503
