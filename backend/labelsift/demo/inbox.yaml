# The demo's made-up inbox. A model wrote these lines and assigned them to teams; no customer or shop is real.
items: [lamp, chair, bag, jacket, kettle, table, item, product]
openings: ["", "", "Hello.", "Hi there!", "Good morning.", "Dear team,", "Quick question.", "Sorry to bother you.",
  "This is my second message.", "I hope you can help.", "Good evening.", "Hey,", "One more thing.", "I'm a new customer."]
closings: ["", "", "Thanks.", "Many thanks!", "Please advise.", "What now?", "It is rather urgent.", "No rush.",
  "Kind regards.", "Please reply by Friday.", "Can someone look into it?", "I'm away next week.", "Cheers!", "Any ideas?"]
# Each team has several topics, each topic three wordings. Earlier topics are far commoner than later ones.
teams:
  Delivery:
    - ["My {} still hasn't arrived.", "Where is the {} I ordered last week?", "Tracking for my {} has not moved in days."]
    - ["Can you send the {} to my office instead?", "I typed the wrong street when ordering the {}.", "We have moved house, so redirect the {}."]
    - ["The driver left the {} out in the rain.", "Your courier threw my {} over the fence.", "The man who brought the {} was rude."]
    - ["Customs is holding my {}.", "I'm asked for import duty on the {}.", "The {} is stuck at the border."]
    - ["The locker with my {} won't open.", "I lost the pickup code for the {}.", "The collection point can't find my {}."]
    - ["Why was the {} wrapped in so much plastic?", "The box for the {} was ten times too big.", "Could you pack the {} in paper only?"]
  Billing:
    - ["I was charged twice for the {}.", "My card was declined when I bought the {}.", "The amount taken for the {} is wrong."]
    - ["I need a VAT invoice for the {}.", "Please put my company on the receipt for the {}.", "My accountant wants paperwork for the {}."]
    - ["Can I spread the {} over six months?", "Do you offer instalments on the {}?", "I'd like the {} on finance."]
    - ["My voucher didn't work on the {}.", "The discount code was rejected for the {}.", "Can I use two coupons on one {}?"]
    - ["The {} got cheaper the day after I bought it.", "Another shop has this {} for less.", "Will you match a rival's offer on the {}?"]
    - ["I got no loyalty points for the {}.", "How many bonus stars does the {} earn?", "My rewards vanished before I could get the {}."]
  Returns:
    - ["I want to send the {} back.", "How do I return this {}?", "I changed my mind about the {} and want a refund."]
    - ["I got a different {} from the one I chose.", "You sent the {} in green, not blue.", "This isn't the {} in the picture."]
    - ["Can I swap the {} for a larger one?", "The {} is too small for me.", "I need the next size up of the {}."]
    - ["The {} was a present, and I already own one.", "My aunt gave me a {} that I don't like.", "I got two of this {} for my birthday."]
    - ["Will you take my old {} for recycling?", "How do I dispose of a worn-out {}?", "Is there a trade-in for my used {}?"]
    - ["Please stop my order for the {}.", "I clicked buy on the {} by accident.", "Cancel the {} before it ships."]
  Repairs:
    - ["My {} broke after a month.", "The {} has stopped working.", "Can you fix a cracked {}?"]
    - ["Is the {} still under warranty?", "How long is the guarantee on this {}?", "Can I extend the cover on my {}?"]
    - ["A screw is missing from the {}.", "Do you sell spare parts for the {}?", "I need a new handle for my {}."]
    - ["I can't work out how to assemble the {}.", "The {} came without instructions.", "Step four of the {} manual makes no sense."]
    - ["The {} gave me a rash.", "I smelled smoke near the {}.", "My son cut his finger on the {}."]
    - ["How do I get a wine stain off the {}?", "What should I clean the {} with?", "Can the {} go in the dishwasher?"]
  Sales:
    - ["Is the {} in stock?", "When can I buy the {} again?", "I'd like to order a {} but it's sold out."]
    - ["Which {} would you recommend for a beginner?", "Help me choose between two kinds of {}.", "What is your best {} for a student?"]
    - ["Our school needs eighty of this {}.", "Could you quote for a pallet of the {}?", "We run a hotel and want a {} in every room."]
    - ["How heavy is the {}?", "What is the {} made of?", "Will the {} fit a gap of 60 cm?"]
    - ["Can you engrave initials on the {}?", "Could the {} carry our club's logo?", "I'd like the {} gift wrapped with a note."]
    - ["I'd feature your {} on my video channel.", "Our magazine wants to test the {}.", "Would you donate a {} to our raffle?"]
  Account:
    - ["I can't log in to check on my {}.", "I forgot my password after buying the {}.", "My profile is locked, so I can't see the {}."]
    - ["Stop emailing me about the {}.", "I keep getting texts advertising a {}.", "Take me off the newsletter; one {} was enough."]
    - ["Erase my personal data now that I have the {}.", "What do you store about me since I got the {}?", "Who was told that I bought a {}?"]
    - ["Someone ordered a {} in my name.", "Is this odd link about a free {} really from you?", "A stranger added a {} to my basket."]
    - ["Your app crashes on the page for the {}.", "The site freezes when I search for a {}.", "Photos of the {} won't load on my phone."]
    - ["My review of the {} has disappeared.", "How do I edit my rating of the {}?", "The {} has dropped off my wish list."]
