"""The suite that rebuilds the experiments of the paper's Figs. 3-11."""
