"""Parameters: their declarations, the robot presets, and the YAML that sets them."""
