from ..common import LogwealthError


class ReportError(LogwealthError):
    """A report or an export cannot be written as asked. The message names the cause and the mend."""
