"""Sound: speech, and anything else that can be heard."""
