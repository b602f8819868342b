"""Fine-tuning. Each kind supplies its own loss."""
