test: change
	./change

change: change.c
	$(CC) -o $@ $<
