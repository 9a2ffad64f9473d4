# Model-written wordings for the synthetic training turns, and for the contexts of the written ones.
# A key that is a slot or a domain applies to any dataset that has one of that name.

# The user changes a value.
new_minds:
  ["actually, make it {new}", "sorry, i meant {new}", "change that to {new}", "{new} instead of {old}",
   "not {old}, {new}", "{new}, not {old}", "on second thought i would rather have {new}",
   "scratch that. {new} please", "no, {new}", "wait, can we do {new} instead?",
   "i changed my mind, {new} would be better", "forget {old}, let's go with {new}", "i said {old} but i need {new}",
   "switch it from {old} to {new}", "could you move it to {new}?", "hmm, better say {new}",
   "plans have changed so it's {new} now", "my mistake, that should be {new}", "can you bump it to {new}",
   "{old} won't work after all, how about {new}", "someone dropped out, so {new}",
   "let's shift that to {new}, sorry"]

# The user corrects a slip within one turn.
corrections:
  ["no, {}", "sorry, i mean {}", "wait, {}", "er, make it {}", "or rather {}", "actually no, {}", "my bad, {}",
   "hang on, {} i mean"]

# The user stops caring about a slot.
indifference:
  ["actually the {slot} doesn't matter", "never mind {old}, any {slot} is fine", "drop the {slot}, i don't mind",
   "it needn't be {old} after all, any {slot} will do", "on second thought i have no preference on {slot}",
   "forget about {old}. i no longer care about the {slot}"]

# The system checks a value.
confirmations:
  ["just to confirm, {}?", "i have you down for {}. is that correct?", "okay, {}. shall i go ahead?",
   "that is {}, right?"]

# A short answer.
answers:
  ["{}", "{}", "{}", "{}.", "{} please", "just {}", "{}, thanks", "um, {}", "{} i think", "let's say {}",
   "only the {}", "{} would be good"]

# The system asks for a slot.
questions:
  book people: ["how many people?", "how many tickets do you need?", "for how many?",
                "how many will be in your party?"]
  book stay: ["how many nights?", "how long will you be staying?", "for how many nights would you like the room?"]
  book day: ["what day would you like?", "which day is the booking for?", "what day will you arrive?"]
  book time: ["what time would you like the table?", "at what time?"]
  day: ["what day will you travel?", "on which day?"]
  departure: ["where are you leaving from?", "where will you depart from?"]
  destination: ["where are you going?", "what is your destination?"]
  leave at: ["what time would you like to leave?", "when do you want to depart?"]
  arrive by: ["when do you need to arrive?", "what time do you want to be there by?"]
  area: ["which part of town?", "what area do you prefer?", "where in town should it be?"]

# A value with a hint of its slot.
with_value:
  book people: ["{} people", "{} of us", "a party of {}", "{} adults", "a group of {}", "{} guests"]
  book stay: ["{} nights", "a {} night stay"]
  stars: ["{} stars", "a {} star one"]
  departure: ["from {}", "leaving from {}"]
  destination: ["to {}", "going to {}"]
  leave at: ["leaving after {}", "a departure at {}"]
  arrive by: ["arriving by {}", "getting there by {}"]
  area: ["the {}", "the {} of town"]
  food: ["{} food", "{}"]

# What a slot is called, without its "book " prefix.
slot_nouns:
  area: ["area", "part of town", "location", "side of town"]
  price range: ["price range", "price", "budget"]
  day: ["day", "date"]
  people: ["number of people", "group", "party"]
  food: ["food", "cuisine"]

# A reference to another domain's value.
same_as:
  area: ["in the same area as {}", "on the same side of town as {}", "in the part of town where {} is", "near {}"]
  price range: ["in the same price range as {}", "priced like {}", "on the same budget as {}"]
  day: ["on the same day as {}", "for the day of {}", "the day i have {}", "starting the same day as {}"]
  people: ["for the same people as {}", "for everyone who is at {}", "as many as for {}", "for the group from {}"]

# What a domain's entity is called.
domain_nouns:
  hotel: ["my hotel", "our lodging", "the place we are staying", "where i'm staying", "our room"]
  restaurant: ["the restaurant", "dinner", "our meal", "my table booking", "where we're eating"]
  attraction: ["the attraction", "the place we are visiting"]
  train: ["my train", "the train trip"]

# The user turns to another domain.
wishes:
  ["i also need {}", "can you find me {}", "now {}", "i'd like {} too", "please get me {}", "and {}",
   "we want {} as well"]

# What the user asks for there.
wanted:
  hotel: ["somewhere to stay", "a room", "a place to stay"]
  restaurant: ["a restaurant", "somewhere to eat", "a table"]
  attraction: ["an attraction", "something to see", "a place to visit"]
  train: ["a train", "train tickets"]
  taxi: ["a taxi", "a cab", "a ride"]

# A journey between two entities.
trips:
  ["from {start} to {end}", "to {end} from {start}", "going to {end}, collect me at {start}",
   "leaving {start} for {end}", "back to {end} from {start}", "to get to {end} after {start}",
   "that picks me up at {start} and drops me at {end}", "to return to {end}, we will be at {start}"]

# Talk that asks for nothing.
off_topic:
  ["is it going to rain {day}?", "will it be sunny on {day}", "who won the match on {day}",
   "my birthday is on {day}", "i hate {day} mornings", "do you work on {day}?", "what is {people} plus {people}",
   "what's {people} divided by {people}?", "multiply {people} by {people} for me", "can you count to {people}",
   "my daughter just turned {people}", "i have {people} cats", "i slept {people} hours last night",
   "rate your day out of {people}", "is it {time} already?", "i woke up at {time} today",
   "remind me to call dad at {time}", "the news is on at {time}", "see you at {people} then",
   "can you speak {food}?", "translate good morning into {food}", "what's the {food} word for cat",
   "i am learning {food}", "my neighbour is {food}", "who is the {food} president",
   "what is the population of {destination}", "my cousin grew up in {destination}",
   "which way is {area} on a compass", "why is petrol so expensive these days", "talk is cheap", "tell me a joke",
   "are you a robot?", "what is the meaning of life", "write me a poem", "how do i reset my password", "lol",
   "asdfgh", "what's your favourite film", "how do i boil an egg", "do you like football", "i'm so tired today",
   "what year is it", "hold on, someone is at the door", "hello? are you there", "what is the capital of peru",
   "nice weather isn't it"]

# What may follow it.
afterthoughts:
  [". sorry, that was meant for someone else", ". ignore that", ", just curious", ". oops, not for you"]

# Places of a journey that are in no table.
landmarks:
  ["the hospital", "the station", "the train station", "the railway station", "the airport", "the police station",
   "the bus station", "the university", "the market square", "the town hall", "the library"]

# What the system has just said, in the contexts that a corpus seldom or never has.
system_turns:
  proposed: ["just to check: {booking}. shall i book it?", "i can book {booking}. shall i go ahead?",
             "that would be {booking}. would you like me to book it?",
             "just to check: shall i change your booking to {booking}?", "shall i change the booking to {booking}?",
             "just to check: shall i cancel your booking of {booking}?"]
  booked: ["i have booked {booking}. your reference number is {code}.",
           "i have booked {booking}. the reference number is {code}. is there anything else i can help you with?",
           "your booking is confirmed: {booking}. the reference number is {code}.",
           "i have changed your booking to {booking}. your reference number is {code}."]
  listed: ["there are {count}: {names}. which one would you like?", "i found {count} matches: {names}.",
           "here are some of the {count} options: {names}. would you like to hear more?",
           "i have {names}. which one do you mean?"]

# The slots that a written turn's placeholder, or its `?column` label, can stand for. The domain's first one is taken.
slot_names:
  name2: [name]
  price: [price range, price, entrance fee]
  day: [book day, day]
  time: [book time]
  people: [book people]
  stay: [book stay]
  from: [departure]
  to: [destination]
  leave: [leave at]
  arrive: [arrive by]
  fee: [entrance fee]
  hours: [open hours]
  id: [train id]

# Values for a placeholder whose slot the dataset lacks.
stand_in_values:
  name: [rose and crown, maple lodge, blue lantern, harbour view]
  food: [italian, thai, mexican, seafood]
  area: [north, south, centre, old town]
  price: [cheap, moderate, expensive]
  type: [museum, guesthouse, park]
  stars: ["2", "3", "4"]
  day: [monday, wednesday, friday, sunday]
  time: ["12:30", "19:00", "20:15"]
  people: ["2", "4", "7"]
  stay: ["2", "3", "5"]
  from: [oxford, leeds, bristol]
  to: [york, brighton, derby]
  leave: ["09:15", "17:40"]
  arrive: ["11:00", "18:30"]
  department: [cardiology, emergency]

# A corpus has no labels for these intents. A turn that matches the pattern may have the intent, so it teaches nothing
# about it; any other turn is taken not to have it.
may_have:
  order: book|reserv|ticket|seat|table|room|referen|confirm|take|^(yes|yeah|sure|ok|please|that)|sounds|work
  agree: \b(yes|yeah|yep|sure|ok|okay|please do|sounds|fine|great|perfect|good|works?|alright|right|correct|will do)\b
  decline: \b(no|not|nope|nothing|wait|hold|never|later|just)\b|n't
  change: chang|instead|actually|sorry|rather|make (it|that)|meant|try|(how|what) about
  cancel: cancel|never ?mind|forget
  enquire: availab|check|see if|how much|cost|price|possib|if there|any (rooms|tables)|do they have|is there
  about: about|info|details|describe|know|called|named|looking for
  check: (^|[.,?!] |and )(is|are|does|do|has|have|will|would|can) (it|they|that|this|the|any|either|those|there)|\b(if|whether)\b
  list: list|options|names|choices|which|what are|all of|some|few|ones
  another: other|else|different|instead|alternat
  pick: first|second|third|last|latter|former|one\b|choose|pick
  first: first|earliest|early
  last: last|latest|late
  later: later|next
  earlier: earlier|sooner
  cheapest: cheape|least|lowest
  return: return|back
  compare: which|cheaper|better|differen|closer
  repeat: again|repeat
  recap: did|confirm|again|booked
  restart: start over|again
  help: help
  greet: \b(hi|hello|hey|howdy|greetings|morning|afternoon|evening|good day)\b
  thanks: thank|bye|all i|that's (all|it)|be all|appreciate|good day|great day

# A corpus turn that gives booking details is an order, unless it is put like this.
hedge: availab|check|see if|how much|cost|price|possib|if there|is there|are there|do they|does it|do you have|any (rooms|tables)
