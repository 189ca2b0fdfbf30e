"""Finding a drift in classification time, and forgetting what came before it."""
