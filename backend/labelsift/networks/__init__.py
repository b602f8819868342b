"""Loading and running neural networks: pretrained encoders, and the user's own."""
