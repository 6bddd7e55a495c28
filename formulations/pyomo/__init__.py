"""The models in Pyomo. Its solver takes linear rows, so cones are kept beside the model."""
