package dev.millrace.kafka;

import org.apache.kafka.common.protocol.ApiMessage;

/** Serves one API. */
interface Handler<Q extends ApiMessage> {
    /** An empty request, to be read into. */
    Q newRequest();

    /** Reads a request's body, or throws a {@link RuntimeException} that says what is wrong with it. */
    default Q read(RequestReader reader, short version) {
        Q request = newRequest();
        request.read(reader, version);
        return request;
    }

    /** Answers the exchange once, now or later. */
    void handle(Q request, Exchange exchange);
}
