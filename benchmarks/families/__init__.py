"""Seeded families of fleets and instances.

A family, built in or a user's own, is a function `mine(size, rng, **parameters)` that returns a
`Fleet`, or yields one for each round.
"""
