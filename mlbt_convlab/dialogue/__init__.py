"""What a dialogue is made of: schema, state, acts, database, booking and wording. No torch, no ConvLab."""
