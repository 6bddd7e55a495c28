"""One branch and bound for any rows and costs. docs/algorithms-variants.md derives its bound."""
