"""Someone who hears all radio traffic, and tries to name each delivered message's sender."""
