"""What a dialogue is made of: schema, acts, constraints, state, tables and bookings. No torch, no ConvLab."""
