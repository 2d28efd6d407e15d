"""Contact states: the model, its training, and the tracker that runs it."""
