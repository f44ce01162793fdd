package dev.millrace.kafka;

import dev.millrace.broker.Logs;
import dev.millrace.runtime.Loop;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fetch sessions that a node keeps. When there is no room for another, its client goes on with full fetches. */
final class FetchSessions {
    static final int MAX_SESSIONS = 10_000;
    static final int MAX_PARTITIONS = 500_000;
    static final long MAX_IDLE_MS = 120_000;
    private static final long IDLE_CHECK_MS = 10_000;

    private static final class Entry {
        final FetchSession session;
        int countedPartitions;
        long expiryMs;

        Entry(FetchSession session) {
            this.session = session;
        }
    }

    private final Loop loop;
    private final Logs logs;
    private final Map<Integer, Entry> entries = new LinkedHashMap<>();
    private int partitions;

    FetchSessions(Loop loop, Logs logs) {
        this.loop = loop;
        this.logs = logs;
        loop.repeat(IDLE_CHECK_MS, this::expire);
    }

    /** A session for one request. */
    FetchSession openTemporary(boolean usesTopicIds) {
        return new FetchSession(FetchSession.NO_ID, usesTopicIds, logs.subscribe());
    }

    /** A session that is kept, if there is room for one of this size; or else a temporary one. */
    FetchSession open(boolean usesTopicIds, int size) {
        if (entries.size() >= MAX_SESSIONS || partitions + size > MAX_PARTITIONS) {
            return openTemporary(usesTopicIds);
        }
        int id;
        do {
            id = loop.random().nextInt(1, Integer.MAX_VALUE);
        } while (entries.containsKey(id));
        var session = new FetchSession(id, usesTopicIds, logs.subscribe());
        entries.put(id, new Entry(session));
        return session;
    }

    @Nullable
    FetchSession find(int id) {
        Entry entry = entries.get(id);
        return entry == null ? null : entry.session;
    }

    /** Notes a request that may wait this long. If it has made the session outgrow the room, closes it: false. */
    boolean renew(FetchSession session, long waitMs) {
        Entry entry = entries.get(session.id());
        if (entry != null) {
            partitions += session.partitions() - entry.countedPartitions;
            entry.countedPartitions = session.partitions();
            entry.expiryMs = loop.nowMs() + waitMs + MAX_IDLE_MS;
            if (partitions > MAX_PARTITIONS) {
                close(session);
                return false;
            }
        }
        return true;
    }

    /** A poll that waits on the session is answered. */
    void close(FetchSession session) {
        Entry entry = entries.remove(session.id());
        if (entry != null) {
            partitions -= entry.countedPartitions;
        }
        session.close();
    }

    private void expire() {
        long nowMs = loop.nowMs();
        entries.values().stream()
                .filter(entry -> entry.expiryMs <= nowMs)
                .toList()
                .forEach(entry -> close(entry.session));
    }
}
