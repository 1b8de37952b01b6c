"""The exceptions, one for each `error.kind` of a failed run."""

from ._outcome import Outcome


class BrowseUrlError(Exception):
    """A run could not start, or could not go on. `outcome` has what it did until then, if that is known."""

    def __init__(self, message: str, outcome: Outcome | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome


class InputError(BrowseUrlError, ValueError):
    """An option, an address or a file that was given cannot be used."""


class MissingError(BrowseUrlError):
    """A browser or a model has to be installed or chosen first."""


class BrowserError(BrowseUrlError):
    """The browser died, stopped answering, or cannot do what was asked."""


class ModelError(BrowseUrlError):
    """The model gave no usable answer."""


class FileError(BrowseUrlError):
    """A file could not be read or written."""


class DataError(BrowseUrlError):
    """The data fits the JSON Schema, but a validator of your type refused it. `outcome.data` has it as plain JSON."""


ERROR_OF_KIND: dict[str, type[BrowseUrlError]] = {
    "input": InputError,
    "missing": MissingError,
    "browser": BrowserError,
    "model": ModelError,
    "file": FileError,
}
