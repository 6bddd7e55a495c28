"""The numbers that go into the models, and what a solution means. Both tools share them."""
