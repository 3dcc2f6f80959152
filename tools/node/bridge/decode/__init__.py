"""`--decode senml`: from messages to readings, to figures, to Home Assistant."""
