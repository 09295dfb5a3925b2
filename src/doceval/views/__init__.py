"""The view model: all that the page shows, as text that is ready to draw. The server and the offline file share it."""
