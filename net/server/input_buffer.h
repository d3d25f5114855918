/* input_buffer.h: the jitter buffer that holds one client's inputs until their ticks. */
#ifndef ASH_NET_SERVER_INPUT_BUFFER_H
#define ASH_NET_SERVER_INPUT_BUFFER_H

#include "net/common/endpoint.h"

typedef struct ash__peer ash__peer;

typedef struct ash__buffered_input {
    uint64_t number;
    uint64_t tick;
    uint64_t received_tick;
    ash__wire_moment moment;
    uint32_t listed; /* The index of its type in the protocol. */
    bool waits;      /* It has been neither submitted nor dropped. */
} ash__buffered_input;

/* A client numbers its inputs from 1. */
typedef struct ash__input_buffer {
    ash__buffered_input inputs[ASH__INPUT_TICKS]; /* By number, as are their values. */
    uint64_t done;                                /* No input up to this number is waiting. */
    uint64_t received;                            /* No input up to this number is still to come. */
    uint64_t newest;
    uint64_t in_time[ASH_MAX_INPUT_TYPES]; /* The last of each type to arrive before its tick. */
    bool clock_due; /* Inputs have come since the last clock message acknowledged them. */
} ash__input_buffer;

/* Reads the inputs in a report. */
void ash__input_buffer_receive(ash__peer *peer, ash_bit_reader *reader);

/* Submits the client's input for the world's next tick, if there is one. */
ash_status ash__input_buffer_submit(ash__peer *peer);

#endif
