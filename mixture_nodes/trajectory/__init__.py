"""Learned motion: the model, its training, and the safe following of its path."""
