ASHLAR = ../ashlar
CFLAGS = -std=c11 -O2 -Wall -Wextra -ffp-contract=off -I$(ASHLAR)

%: %.c $(wildcard *.h)
	$(CC) $(CFLAGS) $< $(ASHLAR)/build/libashlar.a -lm -pthread -o $@
