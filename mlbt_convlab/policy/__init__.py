"""The policy: from a state to the system acts of a reply, and the bookings behind them."""
