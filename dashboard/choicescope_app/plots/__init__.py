"""Results in, figure out. No model arithmetic."""
