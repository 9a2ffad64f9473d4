# English words that show a number to be a count. Each is a regular expression over lower-case text.
# They are the same for every dataset, and a model is trained on text that was normalised with them.

# A number word before one of these becomes digits: "six tickets".
nouns: [people, persons, ppl, adults, guests, of us, "nights?", days, "stars?", tickets, seats]
# One of these may come between: "six more tickets".
modifiers: [train, more]
# What looks like a time is none before one of these: "23.60 pounds", "five to ten people".
not_after_a_time: ["pounds?", gbp, people, "nights?", "stars?", "days?", "guests?", "tickets?"]
# What an amount of money is called.
costs: [cost, price, fare, fee, bill, amount]
