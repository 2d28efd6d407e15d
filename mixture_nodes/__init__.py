"""Contact states, anomalies and learned compliant motion for robot arms."""
