package dev.millrace.kafka;

/** What a request's answer depends on, besides its body. */
record RequestHeader(Api api, short version, int correlationId) {
    @Override
    public String toString() {
        return api.title + " v" + version;
    }
}
