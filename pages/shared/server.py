"""Keeps patients' data off the server's disk and out of its log."""

import logging
import traceback
from functools import cache
from typing import Any

from starlette.formparsers import MultiPartParser

from dynsurv_core.intake.limits import MOST_BYTES


@cache
def keep_data_in_memory() -> None:
    """For the whole process."""
    MultiPartParser.spool_max_size = 2 * MOST_BYTES  # Any upload above this passes through a temporary file.
    logging.setLogRecordFactory(DiscreetRecord)


class DiscreetRecord(logging.LogRecord):
    """Gives an error's kind and place, but not its text, which may quote a patient's id or values."""

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        if isinstance(self.msg, BaseException):
            self.msg = type(self.msg).__name__
        if isinstance(self.args, tuple):
            self.args = tuple(type(each).__name__ if isinstance(each, BaseException) else each for each in self.args)
        if self.exc_info and (kind := self.exc_info[0]):
            self.exc_text = "".join(traceback.format_tb(self.exc_info[2])) + kind.__name__
            self.exc_info = None
