package dev.millrace.kafka;

import org.apache.kafka.common.protocol.ApiMessage;

/** Serves one API. */
interface Handler<Q extends ApiMessage> {
    /** An empty request, to be read into. */
    Q newRequest();

    /** Answers the exchange once, now or later. */
    void handle(Q request, Exchange exchange);
}
