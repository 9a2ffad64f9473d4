"""An NLU for system turns that shares no design with `MLBTNLU`: lookups find values, and linear models name acts."""
