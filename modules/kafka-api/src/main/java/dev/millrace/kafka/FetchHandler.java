package dev.millrace.kafka;

import dev.millrace.service.Service;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;

/** Finds or opens a request's session, moves its places, and polls it. */
final class FetchHandler implements Handler<FetchRequestData> {
    /** Of batches, apart from a first one that is larger. A connection has room for a few such answers. */
    static final int MAX_ANSWER_BYTES = 16 << 20;

    /** Well within the time after which a quiet connection is closed. */
    static final long MAX_WAIT_MS = Traffic.MAX_IDLE_MS / 2;

    private static final int TOPIC_ID_VERSION = 13;
    private static final int OPENING_EPOCH = 0;
    private static final int SESSIONLESS_EPOCH = -1;

    private final Service service;
    private final FetchSessions sessions;

    FetchHandler(Service service) {
        this.service = service;
        this.sessions = new FetchSessions(service.loop(), service.localLogs());
    }

    @Override
    public FetchRequestData newRequest() {
        return new FetchRequestData();
    }

    @Override
    public void handle(FetchRequestData request, Exchange exchange) {
        boolean usesTopicIds = exchange.version() >= TOPIC_ID_VERSION;
        FetchSession known = sessions.find(request.sessionId());
        if (isFull(request)) {
            if (known != null) {
                sessions.close(known);
            }
            poll(open(request, usesTopicIds), request, exchange);
        } else if (known == null) {
            refuse(exchange, KafkaError.FETCH_SESSION_ID_NOT_FOUND);
        } else if (known.usesTopicIds() != usesTopicIds) {
            refuse(exchange, KafkaError.FETCH_SESSION_TOPIC_ID_ERROR);
        } else if (!known.takeEpoch(request.sessionEpoch())) {
            refuse(exchange, KafkaError.INVALID_FETCH_SESSION_EPOCH);
        } else {
            poll(known, request, exchange);
        }
    }

    private static boolean isFull(FetchRequestData request) {
        return request.sessionEpoch() == OPENING_EPOCH || request.sessionEpoch() == SESSIONLESS_EPOCH;
    }

    private FetchSession open(FetchRequestData request, boolean usesTopicIds) {
        if (request.sessionEpoch() == SESSIONLESS_EPOCH) {
            return sessions.openTemporary(usesTopicIds);
        }
        int size = request.topics().stream()
                .mapToInt(topic -> topic.partitions().size())
                .sum();
        return sessions.open(usesTopicIds, size);
    }

    private void poll(FetchSession session, FetchRequestData request, Exchange exchange) {
        long waitMs = Math.max(0, Math.min(request.maxWaitMs(), MAX_WAIT_MS));
        session.update(request, service.metadata().image());
        if (!sessions.renew(session, waitMs)) {
            refuse(exchange, KafkaError.FETCH_SESSION_ID_NOT_FOUND);
            return;
        }
        int maxBytes = exchange.reserve(Math.max(0, Math.min(request.maxBytes(), MAX_ANSWER_BYTES)));
        // A client that never sees the answer cannot know its session's state, and opens another.
        exchange.onAbandoned(() -> sessions.close(session));
        session.poll(Math.max(0, Math.min(request.minBytes(), Math.max(1, maxBytes))), maxBytes, waitMs, fetched -> {
            try {
                var answer = new FetchAnswer(service, exchange, session);
                if (isFull(request)) {
                    answer.sendInOrderOf(request, fetched);
                } else {
                    answer.send(fetched);
                }
            } finally {
                fetched.forEach(partition -> partition.batches().release());
            }
            if (session.id() == FetchSession.NO_ID) {
                session.close();
            }
        });
    }

    private static void refuse(Exchange exchange, KafkaError error) {
        exchange.answer(new FetchResponseData().setErrorCode(exchange.report(error)));
    }
}
