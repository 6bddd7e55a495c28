"""The paper's claims, each tested by computing, and the study of its 1/3."""
