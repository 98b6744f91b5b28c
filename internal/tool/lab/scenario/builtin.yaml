# A scenario for Hagaki's privacy lab. Run it with:
#
#   hagaki lab run scenario.yaml --out results
#
# Every section may be left out, and then has the values below.

# Which experiments to run. fields and faults plant their own messages in a real
# server, fields for the transports and levels of the devices below. size and timing
# study the people, rooms and traffic of this file. Add replay to play that traffic
# through real servers, as a check on timing: that takes some minutes.
experiments: [fields, size, timing, faults]

# Made-up people. language is en (the default), ja or ru.
# Unless devices says otherwise, a person has one: {transport: webpush, level: content-free}.
#   transport: webpush, ntfy or feed. A feed has no push service to watch it.
#   level:     none, content-free, sender or preview.
#   cover:     no keeps a webpush device out of cover pushes. The others never get them.
# A person may also have quiet-hours: 22:00-07:00, and be on the server for only
# a part of the watch, as with joins: 3d and leaves: 10d.
people:
  - { name: Aiko, language: ja, devices: [webpush, { transport: webpush, level: preview }] }
  - { name: Daichi, language: ja }
  - { name: Emi, language: ja, devices: [{ level: sender }] }
  - { name: Haruto, language: ja }
  - { name: Kaori, language: ja }
  - { name: Ren, language: ja, devices: [ntfy] }
  - { name: Sora, language: ja }
  - { name: Yui, language: ja }
  - { name: Anya, language: ru, devices: [{ level: preview }] }
  - { name: Boris, language: ru }
  - { name: Dasha, language: ru, devices: [webpush, feed] }
  - { name: Gleb, language: ru }
  - { name: Irina, language: ru }
  - { name: Lev, language: ru, devices: [{ level: sender }] }
  - { name: Mila, language: ru }
  - { name: Oleg, language: ru }
  - { name: Ben, devices: [webpush, webpush] }
  - Cara
  - Finn
  - Grace
  - Jude
  - Nora
  - Paul
  - Tess

# A room may also have max-level, and its own number of conversations a day.
# A member may be written as { name: Ben, muted: yes, joins: 3d, leaves: 10d }.
rooms:
  - { name: 家族, members: [Aiko, Daichi, Emi, Haruto], conversations: 6 }
  - { name: 写真部, members: [Aiko, Kaori, Ren, Sora, Yui] }
  - { name: Семья, members: [Anya, Boris, Dasha, Gleb], conversations: 6 }
  - { name: Дача, members: [Boris, Irina, Lev, Mila, Oleg] }
  - { name: Flatmates, members: [Ben, Cara, Finn], conversations: 8 }
  - { name: Choir, members: [Cara, Grace, Jude, Nora, Paul, Tess] }
  - { name: Office, members: [Ben, Daichi, Irina, Kaori, Nora, Oleg], conversations: 8 }
  - { name: Trip, members: [Emi, Finn, Mila, Sora, Tess], conversations: 2 }
  - { name: Clinic, members: [Gleb, Jude, Yui], conversations: 1, max-level: content-free }
  - { name: Ren and Grace, members: [Ren, Grace] }
  - { name: Anya and Paul, members: [Anya, Paul] }

# In place of people and rooms, the lab can make up a crowd, with rooms drawn at random.
# crowd: { people: 2000, rooms: 800, members: 5 }

# Conversations start at random, mostly by day, and each is a burst of messages.
traffic:
  days: 14 # how long the push service watches
  conversations: 4 # in each room on an average day
  messages: 6 # in an average conversation
  gap: 45s # the average pause within one
  photos: 0.2 # the share of messages with a photo
  # A CSV file with the columns time, sender, and room or recipient can stand in for all this.
  # Remove people and rooms above to take them from the trace too.
  # trace: messages.csv
  # date-order: day-first # or month-first, for dates like 01/02/2026
  # columns: [sender, recipient, weight, time] # for a file with no header
  # time-unit: 1s # for times that count from the trace's start

# When to score the attacker, besides at the end. Without this, those of these that fit.
# watch: [1h, 6h, 1d, 3d]

# The settings to compare: the server's --push-delay, --push-slot, --push-grace and
# --push-cover. With cover: 75%, that share of the devices takes part, drawn anew in each world.
settings:
  - name: shipped
  - { slot: 1m }
  - { delay: 5m }
  - { slot: 15m }
  - { delay: 30m, slot: 15m }
  - { slot: 2h }
  - { delay: 4h, slot: 2h }
  - { cover: yes }
  - { cover: yes, slot: 5m }
  - { cover: yes, slot: 1h }
  - { cover: 75% }
  - { cover: 50% }

# How many independent runs of the traffic to score. More narrow the intervals.
worlds: 20
# How many of them have all their messages and pushes written to CSV files.
logged-worlds: 1
