"""Tasks to answers: functions, commands and APIs."""
