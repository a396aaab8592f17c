"""One file a model: its parameters, its likelihood with the gradient, and its simulator."""
