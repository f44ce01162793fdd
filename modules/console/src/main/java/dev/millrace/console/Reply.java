package dev.millrace.console;

import io.netty.handler.codec.http.HttpResponseStatus;

/** What a page answers. */
record Reply(HttpResponseStatus status, String contentType, String body) {
    static Reply line(HttpResponseStatus status, String text) {
        return new Reply(status, "text/plain; charset=utf-8", text + "\n");
    }
}
