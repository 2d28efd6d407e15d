"""From samples to readings to features. Training, replay and the live nodes share this path."""
