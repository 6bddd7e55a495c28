"""What a sweep rests on: digests, and the names of a user's files and functions."""
