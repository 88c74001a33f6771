"""Trains the network that marks what someone ate, drank or did."""
