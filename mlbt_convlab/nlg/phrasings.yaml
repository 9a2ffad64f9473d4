# The wordings of the scripted acts. nlg/phrasing.py fills in the fields.
# A key that is a slot or a domain applies to any dataset that has one of that name; `default` serves the others.
# A domain before an act or a slot makes the wording that domain's own.

acts:
  booked: I have booked {booking}.{receipt}
  changed: I have changed your booking to {booking}.{receipt}
  cancelled: I have cancelled your booking of {booking}.
  stands: You have a booking of {booking}.{receipt}
  receipt: "{entity} is booked.{receipt}"
  taxi receipt: Your taxi is booked.{receipt}
  still stands: I have not cancelled your booking of {booking}.
  was cancelled: Your booking of {booking} is cancelled.
  refused: I'm sorry, the booking of {booking} was unsuccessful. You can give me other details to try.
  not cancelled: I'm sorry, I could not cancel your booking of {booking}. It still stands.
  cannot cancel: I'm sorry, I cannot cancel bookings, so your booking of {booking} still stands.
  no booking: I have no such booking to cancel.
  nothing booked: Nothing is booked so far.
  not bookable: I'm sorry, I cannot book {a_domain}.
  needs details: I would need that to make a booking, so I will leave it for now.
  left alone: All right, I will not do that.
  read back: Would you like me to book {booking}?
  read back change: "Just to check: shall I change your booking to {booking}?"
  read back cancel: "Just to check: shall I cancel your booking of {booking}?"
  which to cancel: Which of them shall I cancel?
  to cancel: You have a booking of {booking}.
  read back cancel all: "Just to check: shall I cancel each of these?"
  ask: "{questions}"
  ask change: What would you like to change?
  no availability: I cannot see what is available without trying to book.
  offer book: Would you like me to try to book {entity}?
  invalid number: I cannot use {words} as a number for a booking.
  invalid time: I cannot use {words}, which is not a time of day.
  invalid day: I am not sure which day {words} is.
  about: "{entity} is {description}.{contacts}"
  shared facts: "{facts}"
  facts: "{facts}"
  affirm: Yes.
  deny: No.
  cheaper: "{entity} is cheaper."
  greater: "{entity} has the higher {slots}."
  level: They have the same {slots}.
  dont know: I'm sorry, I don't have that information.
  dont know of: I'm sorry, I don't have that information about {entities}.
  unchecked: I have no information on the {slots} of any {domain}, so I cannot check that.
  unknown place: I have no area called {name}, so I have not limited the search to it.
  none without: I'm sorry, there is no {domain} like that without {slots}. Would one with {slots} be all right?
  nothing to book: I'm sorry, there is no {domain} that meets your criteria. Would you like to try something else?
  not found: I'm sorry, I could not find {name}.
  which of: Do you mean {alternatives}?
  which: Which {domain} do you mean?
  list: "There are {count} {plural} that fit: {entities}."
  list part: There are {count} {plural} that fit, among them {entities}. I can list more.
  list rest: I also have {entities}.
  journey: "{domain} {entity} {times}."
  routed journey: "{domain} {entity} {route} {times}."
  no other: I'm sorry, there is no other {domain} that fits.
  only parts: I have the {slots} only for each {part}, and not for the whole {domain}.
  total: In all, {number} tickets come to {words}.
  total of nights: If the {slots} is for one night, {number} nights come to {words}.
  least: The lowest {slots} that I have is {shared_value}, at {entities}.
  greatest: The highest {slots} that I have is {shared_value}, at {entities}.
  lesser: "{entity} has the lower {slots}."
  train least: No train that fits has a lower {slots}.
  train greatest: No train that fits has a higher {slots}.
  none known: I have no information on the {slots} of any of them.
  some unknown: I have no information on the {slots} at {number} of the others.
  same district: I have no distances, so I looked in the same {slots} as {name}.
  none cheaper: I'm sorry, no {domain} that fits has a lower {slots} than {entity}.
  repeat: "{words}"
  again: Here it is again.
  restarted: All right, let's start again.
  help: I can look up {domains}, and book {bookable}. What would you like?
  greeting: How can I help you?
  out of scope: I'm afraid I can't help with that. I can look up {domains}.
  not offered: I'm sorry, I can't help with {other_domain}. I can look up {domains}.
  not understood: I'm sorry, I didn't understand. Could you put that another way?
  more: Is there anything else I can help you with?

# The wordings for a reply that would otherwise repeat the last one.
again:
  ask: "Before I can go on, I need to know: {questions}"
  about: "In short, {entity} is {description}. I can give you its {columns}."
  stands: Your booking of {booking} stands.{receipt}
  read back: I have not booked {booking} yet. Shall I go ahead?
  read back change: I have not made the change yet. Shall I make it {booking}?
  read back cancel: I have not cancelled {booking} yet. Shall I cancel it?
  dont know: That is not in my records, I'm afraid.
  dont know of: That is not in my records. For {entities}, I have the {columns}.
  not found: "{name} is not in my records. You can try another spelling, or tell me what kind of place you want."
  which of: "I need to know which one you mean: {alternatives}?"
  nothing to book: No {domain} fits all of that. Which of your wishes could you change?
  no other: That was the last {domain} that fits. Would you like to change the search?
  out of scope: That is beyond me, I'm afraid. I only know about {domains}.
  not offered: "{other_domain} are beyond me, I'm afraid. I only know about {domains}."
  not understood: I still don't follow, sorry. You can ask me about {domains}.

# What follows an entity's kind in its description, in this order.
attributes:
  area: in {the_value}
  food: serving {value} food
  stars: rated {value} stars
  price range: in the {value} price range
  default: with the {slot} {value}

# A fact of an entity that the reply has not named yet, and of one that it has.
facts:
  default: ["The {slot} for {entity} is {value}.", "The {slot} is {value}."]
  phone: ["The phone number for {entity} is {value}.", "The phone number is {value}."]
  area: ["{entity} is in {the_value}.", "It is in {the_value}."]
  food: ["{entity} serves {value} food.", "It serves {value} food."]
  type: ["{entity} is {a_value}.", "It is {a_value}."]
  price range: ["{entity} is in the {value} price range.", "It is in the {value} price range."]
  stars: ["{entity} has a {value} star rating.", "It has a {value} star rating."]
  train price: ["The price of {entity} is {value} per ticket.", "The price is {value} per ticket."]
  duration: ["The travel time of {entity} is {value}.", "The travel time is {value}."]
  open hours: ["The opening hours of {entity} are as follows: {value}.", "The opening hours are as follows: {value}."]
  single price: ["A single room at {entity} costs {value}.", "A single room costs {value}."]
  double price: ["A double room at {entity} costs {value}.", "A double room costs {value}."]
  family price: ["A family room at {entity} costs {value}.", "A family room costs {value}."]
  signature: ["The signature dish at {entity} is {value}.", "The signature dish is {value}."]
  leave at: ["{entity} leaves at {value}.", "It leaves at {value}."]
  arrive by: ["{entity} arrives at {value}.", "It arrives at {value}."]
  departure: ["{entity} departs from {value}.", "It departs from {value}."]
  destination: ["{entity} goes to {value}.", "It goes to {value}."]
  day: ["{entity} runs on {value}.", "It runs on {value}."]
  train id: ["The train ID is {value}.", "The train ID is {value}."]
  name: ["It is called {value}.", "It is called {value}."]
extra_yes_or_no: ["{slot} at {entity}: {value}.", "{slot}: {value}."]
has: ["{entity} has {slot}.", "It has {slot}."]
lacks: ["{entity} does not have {slot}.", "It does not have {slot}."]
unknown: ["I don't have information on the {slot} for {entity}.", "I don't have information on the {slot}."]

# A booking's details, and those of a journey's own columns that say which one is booked, in this order.
details:
  departure: from {value}
  destination: to {value}
  day: on {value}
  leave at: leaving at {value}
  arrive by: arriving by {value}
  book people: for {value} people
  book stay: for {value} nights
  book day: on {value}
  hotel book day: starting on {value}
  book time: at {value}
  default: with the {slot} {value}
singular_details:
  book people: for {value} person
  book stay: for {value} night

times:
  start: leaves at {value}
  end: arrives at {value}

receipts:
  default: The {slot} is {value}.
  ref: Your reference number is {value}.
  type: It will be {a_value}.
  phone: The contact number is {value}.

questions:
  default: what {slot} would you like
  book people: how many people will it be for
  train book people: how many tickets do you need
  hotel book people: how many people will be staying
  restaurant book people: how many people will be dining
  book stay: how many nights would you like to stay
  book day: what day would you like to come
  hotel book day: what day will you arrive
  book time: what time would you like
  department: which department do you need
  day: what day would you like to travel
  departure: where will you be departing from
  taxi departure: where would you like to be picked up
  destination: what is your destination
  leave at: what time would you like to leave
  arrive by: what time would you like to arrive

slot_nouns:
  phone: phone number
  open hours: opening hours
  internet: wifi
  stars: star rating
  duration: travel time
  ref: reference number
  single price: price of a single room
  double price: price of a double room
  family price: price of a family room

# Words that end the name of a part of one place, such as a hospital's, and make its slot's name needless.
nouns_for_a_part: [unit, ward, clinic, centre, area, services, service]

# What a list of a domain's entities is of, when they are not all of one kind.
list_plurals:
  hotel: places to stay

domain_plurals:
  police: the police station
  hospital: the hospital
