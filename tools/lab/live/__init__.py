"""Networks of rounds in real time: RIOT sensors, and Linux processes for the rest."""
