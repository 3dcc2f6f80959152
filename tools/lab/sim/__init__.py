"""A network of real engines in virtual time."""
