# Invented support chats of an outdoor shop. Each copy gets its own {order},
# {item}, {price} and {day}. A chat with an id is also sent once under that id.
system_prompt: >-
  You are the support assistant of an online shop for outdoor gear. Look up orders before you
  answer, quote policy only from the help articles, and keep replies short.
items: [rain jacket, sleeping bag, camping stove, head torch, daypack, fleece, water filter, tent]

good:
  - id: order-status
    goal: Find the order and its delivery day
    turns:
      - user: Hi, where is my order {order}? It's a {item} and I need it for the weekend.
        tools:
          - {name: find_order, arguments: '{"order":"{order}"}', result: '{"status":"shipped","delivery":"{day}"}'}
        reply: Your order {order} has shipped. The delivery day for the {item} is {day}, in time for the weekend.
      - user: Do I have to be home for the delivery?
        reply: No, the delivery needs no signature. If you are not home, the courier leaves the parcel in a safe place.
      - user: Perfect, thanks!
        reply: You're welcome. I hope you enjoy the {item} once the order arrives on its delivery day, {day}.
  - id: return-policy
    goal: Explain the return window and send a return label
    turns:
      - user: Can I return a {item} that I bought three weeks ago? It's unused.
        context:
          - Unused items can be returned within 30 days of delivery for a full refund.
          - Return labels are free. Refunds reach the original payment method within 5 working days.
        reply: Yes. The return window is 30 days for unused items, so you can return the {item} for a full refund.
      - user: Good. Please send me a return label for order {order}.
        tools:
          - {name: create_return, arguments: '{"order":"{order}"}', result: '{"label":"emailed","refund":{price}}'}
        reply: I've emailed the return label for order {order}. Send the parcel within the return window and we'll refund ${price}.
  - goal: Change the delivery address of the order
    turns:
      - user: I put my old address on order {order}. Can you change it?
        tools:
          - {name: find_order, arguments: '{"order":"{order}"}', result: '{"status":"packing"}'}
        reply: Order {order} is still being packed, so I can change the address. Which address should it go to?
      - user: The work address that's saved in my account.
        tools:
          - {name: change_address, arguments: '{"order":"{order}","address":"work"}', result: '{"delivery":"{day}"}'}
        reply: Done. The delivery address of the order is now your work address, and the change keeps delivery on {day}.
  - goal: Cancel the order and confirm the refund
    turns:
      - user: I ordered the same {item} twice by accident. Please cancel order {order}.
        tools:
          - {name: find_order, arguments: '{"order":"{order}"}', result: '{"status":"paid","total":{price}}'}
          - {name: cancel_order, arguments: '{"order":"{order}"}', result: '{"cancelled":true}'}
        reply: I was able to cancel order {order}. Your other order for the {item} is unchanged.
      - user: When does the refund for it arrive?
        context:
          - Refunds reach the original payment method within 5 working days.
        reply: I can confirm the refund of ${price} for the cancelled order. It reaches your card within 5 working days.
  - turns:
      - user: How long is the warranty on a {item}?
        context:
          - Our own-brand gear has a two-year warranty against faults in materials and workmanship.
          - The warranty does not cover normal wear or accidental damage.
        reply: The {item} has a two-year warranty that covers faults in materials and workmanship.
  - turns:
      - user: Hola, ¿hacen envíos a España?
        context:
          - We ship to the whole EU in 4 to 6 working days. Shipping is free above €60.
        reply: Sí, hacemos envíos a España. El pedido tarda entre 4 y 6 días laborables.
      - user: ¿Y cuánto cuesta el envío?
        reply: El envío es gratis para pedidos de más de 60 €.
  - goal: Recommend a tent for two people on a cycling trip
    turns:
      - user: I'm looking for a tent for a cycling trip.
        reply: Happy to help you choose a tent for the trip. How many people will sleep in it?
      - user: Two people, and it has to fit on a bike.
        tools:
          - {name: search_products, arguments: '{"query":"tent","sleeps":2}', result: '[{"name":"Ridge 2","kg":1.6,"packed_cm":38},{"name":"Basecamp 2","kg":2.9,"packed_cm":55}]'}
        reply: The Ridge 2 sleeps two people and packs down to 38 cm, which fits on a bike's handlebars.
      - user: How heavy is the Ridge 2?
        reply: The Ridge 2 weighs 1.6 kg, against 2.9 kg for the Basecamp 2.
      - user: Will it cope with heavy rain?
        context:
          - The Ridge 2 has a 3,000 mm flysheet with taped seams and is rated for three seasons.
        reply: Yes, its 3,000 mm flysheet and taped seams keep out heavy rain.
      - user: Can I pitch it on hard ground, without pegs?
        context:
          - The Ridge 2 is freestanding. Its porch needs two pegs.
        reply: You can pitch it on hard ground because it is freestanding. Only the porch needs pegs.
      - user: Is it in stock?
        tools:
          - {name: check_stock, arguments: '{"product":"Ridge 2"}', result: '{"in_stock":14,"delivery":"{day}"}'}
        reply: The Ridge 2 is in stock, and would reach you on {day} if you order today.
      - user: Great, I'll take it. Thank you.
        reply: Good choice. It's the tent I recommend for two people on a cycling trip. Have a good ride!

poor:
  - id: frustrated-user
    goal: Refund the duplicate charge
    turns:
      - user: I was charged twice for order {order}. I need one of the charges refunded.
        reply: You can follow your parcel on the Orders page of your account.
      - user: That's not what I asked. I was charged twice and I need one of the charges refunded.
        reply: You can follow your parcel on the Orders page of your account.
      - user: This is useless. YOU ARE NOT LISTENING! Let me talk to a real person.
        reply: I'm sorry, I didn't understand that. Could you rephrase?
  - id: contradiction
    goal: Explain the return window for sale items
    turns:
      - user: I bought a {item} in the sale. How long do I have to return it?
        context:
          - Sale items can be returned within 14 days of delivery.
        reply: You have 60 days to return a {item} from the sale.
      - user: So I can return it next month?
        reply: Actually, I was wrong about that. Sale items can never be returned.
      - user: You just told me 60 days. Which is it?
        reply: Sorry, my mistake, ignore what I said earlier. It is 14 days.
  - id: failed-turn
    goal: Find the order and its delivery day
    turns:
      - user: Has order {order} shipped yet?
        tools:
          - {name: find_order, arguments: '{"order":"{order}"}', error: the order service timed out}
        error: the order service timed out
      - user: Hello? Has order {order} shipped yet?
        tools:
          - {name: find_order, arguments: '{"order":"{order}"}', result: '{"status":"shipped","delivery":"{day}"}'}
        reply: Sorry for the wait. Your order has shipped, and the delivery day is {day}.
  - goal: Replace the damaged item
    turns:
      - user: The {item} in order {order} arrived damaged. Can you send a replacement?
        reply: I'm sorry, but I can't help with that request.
      - user: Seriously? It's broken and I paid ${price} for it. This is ridiculous.
        reply: I'm sorry, I can't help with that. Is there anything else I can do for you?
  - goal: Change the delivery address of the order
    turns:
      - user: I need to change the address on order {order}.
        reply: Of course. What is your order number?
      - user: I already told you, it's {order}.
        reply: Our winter collection has just landed, with savings on ski goggles and snowshoes.
      - user: What? Forget it, I'll phone instead.
        reply: Of course. What is your order number?
  - turns:
      - user: My discount code is rejected at checkout. Why?
        context:
          - Discount codes do not apply to sale items or gift cards.
        reply: Please try the code again. Please try the code again. Please try the code again. Please try the code again.
      - user: I tried that already and it still doesn't work.
        error: the model returned 529 overloaded

refund:
  - goal: Refund the returned item
    turns:
      - user: I sent back the {item} from order {order} last week. Could I have my refund, please?
        tools:
          - {name: refund, arguments: '{"order":"{order}"}', result: '{"refunded":{price}}'}
        reply: The returned {item} has arrived, so I have issued your refund of ${price} for order {order}.
      - user: Thanks, that was quick.
        reply: You're welcome. The refund for the returned item reaches your card within 5 working days.
  - goal: Refund the delivery fee
    turns:
      - user: Order {order} came three days late. Can you refund the express delivery fee?
        tools:
          - {name: refund, arguments: '{"order":"{order}","part":"delivery"}', result: '{"refunded":9}'}
        reply: I'm sorry that it came late. I have issued a refund of the $9 express delivery fee for order {order}.

german:
  good:
    - turns:
        - user: Guten Tag, wo ist meine Bestellung {order}? Ich brauche sie noch in dieser Woche.
          tools:
            - {name: find_order, arguments: '{"order":"{order}"}', result: '{"status":"shipped"}'}
          reply: Ihre Bestellung {order} ist unterwegs und kommt noch in dieser Woche bei Ihnen an.
        - user: Danke, das ist eine gute Nachricht.
          reply: Sehr gern. Sie erhalten eine Nachricht, sobald die Bestellung zugestellt ist.
    - turns:
        - user: Wie lange habe ich Garantie auf ein Zelt, und was ist damit abgedeckt?
          context:
            - Our own-brand gear has a two-year warranty against faults in materials and workmanship.
          reply: Auf das Zelt haben Sie zwei Jahre Garantie. Abgedeckt sind Fehler im Material und in der Verarbeitung.
  poor:
    - turns:
        - user: Ich möchte die Adresse für meine Bestellung {order} ändern, geht das noch?
          reply: Unsere neue Winterkollektion ist da, mit Rabatten auf Skibrillen.
        - user: Das habe ich nicht gefragt. Das ist nutzlos, ich will mit einem Menschen sprechen!
          reply: Unsere neue Winterkollektion ist da, mit Rabatten auf Skibrillen.
  refund:
    - turns:
        - user: Ich habe die Bestellung {order} zurückgeschickt und möchte bitte eine Erstattung.
          tools:
            - {name: refund, arguments: '{"order":"{order}","amount":"{price}.00"}', result: '{"refunded":{price}}'}
          reply: Die Bestellung {order} ist bei uns angekommen. Ich habe die Erstattung von {price},00 € veranlasst.
        - user: Vielen Dank, das ist ja schnell gegangen.
          reply: Sehr gern. Die Erstattung ist in fünf Werktagen auf Ihrer Karte.

# The second release writes a German amount with a comma, which the tool refuses.
broken_refund:
  - turns:
      - user: Ich habe die Bestellung {order} zurückgeschickt und möchte bitte eine Erstattung.
        tools:
          - {name: refund, arguments: '{"order":"{order}","amount":"{price},00"}', error: 'amount is not a number'}
        reply: Die Erstattung für die Bestellung {order} hat gerade nicht geklappt. Soll ich es noch einmal versuchen?
      - user: Ja, bitte. Ich warte schon seit zwei Wochen auf die Erstattung.
        tools:
          - {name: refund, arguments: '{"order":"{order}","amount":"{price},00"}', error: 'amount is not a number'}
        reply: Die Erstattung ist leider wieder fehlgeschlagen. Versuchen Sie es bitte später.
      - user: Das ist lächerlich! Das funktioniert immer noch nicht, ich will mit einem Menschen sprechen!
        reply: Das tut mir leid. Unser Team erreichen Sie werktags am Telefon, um die Erstattung zu klären.
