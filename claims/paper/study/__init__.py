"""The study of the 1/3: h(X) / h(S*) across families, sizes and loads, against proven optima."""
