package dev.millrace.grpc;

import dev.millrace.coordinator.Offset;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * The responses that a member has yet to acknowledge. A revocation waits behind them, so they are few, and each is sized
 * to what the member handles in a moment.
 */
final class Window {
    /** One that is being handled, and one on its way. */
    static final int RESPONSES_MAX = 2;

    static final long HANDLING_MS = 500;
    static final int FIRST_BYTES = 4 << 10;
    private static final int GROWTH_MAX = 8;

    /** What an acknowledgement settles: offsets to commit, and then partitions to let go of. */
    record Receipt(Map<PartitionId, Offset> offsets, List<Claim> revoked) {
        Receipt() {
            this(new LinkedHashMap<>(), new ArrayList<>());
        }
    }

    private record Sent(long id, long atMs, int recordBytes, Receipt receipt) {}

    private final Clock clock;
    private final Terms terms;
    private final boolean paces;
    private final Queue<Sent> unacknowledged = new ArrayDeque<>();
    private long lastId;
    private long lastAckMs = Long.MIN_VALUE;
    private int responseBytes;

    Window(Clock clock, Terms terms) {
        this.clock = clock;
        this.terms = terms;
        paces = terms.join().getMaxBytes() == 0;
        responseBytes = paces ? FIRST_BYTES : terms.maxBytes();
    }

    boolean hasRoom() {
        return unacknowledged.size() < RESPONSES_MAX;
    }

    /** About how much the next response should hold. */
    int responseBytes() {
        return responseBytes;
    }

    /** How long the member still has for its oldest response. */
    long ackTimeLeftMs() {
        long waitedMs = unacknowledged.isEmpty() ? 0 : clock.nowMs() - unacknowledged.element().atMs;
        return terms.ackTimeoutMs() - waitedMs;
    }

    /** Answers with the response's id. */
    long add(Receipt receipt, int recordBytes) {
        unacknowledged.add(new Sent(++lastId, clock.nowMs(), recordBytes, receipt));
        return lastId;
    }

    /** One that is repeated settles nothing. */
    Receipt acknowledge(long id) {
        if (Fields.notNegative("ack", id) > lastId) {
            throw new BadRequest("ack is " + id + ", but the last response's id is " + lastId);
        }
        var all = new Receipt();
        if (unacknowledged.isEmpty() || unacknowledged.element().id > id) {
            return all;
        }
        long handlingMs = clock.nowMs() - Math.max(unacknowledged.element().atMs, lastAckMs);
        lastAckMs = clock.nowMs();
        long handledBytes = 0;
        while (!unacknowledged.isEmpty() && unacknowledged.element().id <= id) {
            Sent sent = unacknowledged.remove();
            handledBytes += sent.recordBytes;
            all.offsets.putAll(sent.receipt.offsets);
            all.revoked.addAll(sent.receipt.revoked);
        }
        if (paces && handledBytes > 0) {
            pace(handledBytes, handlingMs);
        }
        return all;
    }

    /** A small response that is handled quickly says little of a large one, so the size grows by steps. */
    private void pace(long handledBytes, long handlingMs) {
        long fittingBytes = handledBytes * HANDLING_MS / Math.max(1, handlingMs);
        long nextBytes = handlingMs > HANDLING_MS
                ? fittingBytes
                : Math.max(responseBytes, Math.min(fittingBytes, handledBytes * GROWTH_MAX));
        responseBytes = (int) Math.max(1, Math.min(nextBytes, terms.maxBytes()));
    }
}
