"""The paper's claims, tested by computing, and the search for counterexamples."""
