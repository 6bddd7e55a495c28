"""The paper's theorems and algorithms, one function each, in the input's own units."""
