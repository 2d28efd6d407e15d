"""A simulated arm that wipes a table, in MuJoCo."""
