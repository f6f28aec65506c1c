"""Errors that are shown as a message, without a traceback."""


class UserError(ValueError):
    """A mistake whose message says all there is to say."""


class StoreError(Exception):
    """The database is away or cannot be written. The same call may work later."""


class SettingsError(UserError):
    """Bad settings. `problems` maps each dotted key to what is wrong with it."""

    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__("; ".join(f"{key}: {problem}" for key, problem in problems.items()))
        self.problems = problems

    def __reduce__(self) -> tuple[type, tuple[dict[str, str]]]:
        return type(self), (self.problems,)
