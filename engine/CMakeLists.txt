moonrank_room(engine USES m)
