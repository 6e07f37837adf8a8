"""Learning from answers: the log, the fits, their models, and the respondents."""
