"""structeval's commands, on doceval's engine."""
