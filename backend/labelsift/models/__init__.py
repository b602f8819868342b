"""What the models of all kinds share: their base, the logistic head, and fine-tuning."""
