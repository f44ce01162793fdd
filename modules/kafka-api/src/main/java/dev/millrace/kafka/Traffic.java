package dev.millrace.kafka;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the connections of a node share: their count, the memory that they hold, and the log of hang-ups. */
final class Traffic {
    private static final Logger LOG = LoggerFactory.getLogger(Traffic.class);

    /** Of Produce requests whose appends have not answered. Beyond it, the next ones wait, and their reads pause. */
    static final long MAX_KEPT_BYTES = 128 << 20;

    /** Of answers that no socket has taken. Beyond it fetches shrink, so that stuck readers stop nobody else. */
    static final long MAX_UNSENT_BYTES = 256 << 20;

    static final int SHRUNK_ANSWER_BYTES = 256 << 10;
    static final long MAX_IDLE_MS = 600_000;
    private static final long IDLE_CHECK_MS = 15_000;
    private static final long HANG_UP_LOG_PERIOD_MS = 5000;

    private final Loop loop;
    private final Set<Connection> connections = new LinkedHashSet<>();
    private final Set<Connection> waiting = new LinkedHashSet<>();
    private final Counter bytesIn;
    private final Counter bytesOut;
    private final Counter hangUps;
    private final Timer idleCheck;
    private long keptBytes;
    private long unsentBytes;
    private long nextHangUpLogMs;
    private int unloggedHangUps;

    Traffic(Loop loop, MeterRegistry meters) {
        this.loop = loop;
        bytesIn = meters.counter("millrace.kafka.received.bytes");
        bytesOut = meters.counter("millrace.kafka.sent.bytes");
        hangUps = meters.counter("millrace.kafka.hangups");
        meters.gaugeCollectionSize("millrace.kafka.connections", List.of(), connections);
        nextHangUpLogMs = loop.nowMs();
        idleCheck = loop.repeat(IDLE_CHECK_MS, this::closeIdle);
    }

    void opened(Connection connection) {
        connections.add(connection);
    }

    void closed(Connection connection) {
        connections.remove(connection);
    }

    void received(int bytes) {
        bytesIn.increment(bytes);
    }

    /** Whether another Produce request may begin. If not, the connection is woken when one may. */
    boolean admitsProduce(Connection connection) {
        if (keptBytes >= MAX_KEPT_BYTES) {
            waiting.add(connection);
            return false;
        }
        return true;
    }

    void requestKept(int bytes) {
        keptBytes += bytes;
    }

    int roomForAnswer(int wantedBytes) {
        return unsentBytes < MAX_UNSENT_BYTES ? wantedBytes : Math.min(wantedBytes, SHRUNK_ANSWER_BYTES);
    }

    void answered(int requestBytes, int answerBytes) {
        unsentBytes += answerBytes;
        keptBytes -= requestBytes;
        if (keptBytes < MAX_KEPT_BYTES && !waiting.isEmpty()) {
            waiting.forEach(Connection::wake);
            waiting.clear();
        }
    }

    /** The socket has taken these bytes of answers, or never will. */
    void letGo(long bytes, boolean sent) {
        unsentBytes -= bytes;
        if (sent) {
            bytesOut.increment((double) bytes);
        }
    }

    void hungUp(String client, String cause) {
        hangUps.increment();
        if (loop.nowMs() < nextHangUpLogMs) {
            unloggedHangUps++;
            return;
        }
        String others = unloggedHangUps == 0 ? "" : " (and " + unloggedHangUps + " others since the last such line)";
        LOG.warn("Closed the Kafka connection from {}{}: {}", client, others, cause);
        nextHangUpLogMs = loop.nowMs() + HANG_UP_LOG_PERIOD_MS;
        unloggedHangUps = 0;
    }

    void close() {
        idleCheck.cancel();
        List.copyOf(connections).forEach(Connection::close);
    }

    private void closeIdle() {
        long limitMs = loop.nowMs() - MAX_IDLE_MS;
        connections.stream()
                .filter(connection -> connection.isIdleSince(limitMs))
                .toList()
                .forEach(Connection::close);
    }
}
