package dev.millrace.broker;

import dev.millrace.proto.Address;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.CopyAnswer;
import dev.millrace.proto.peer.CopyRequest;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.runtime.Timer;
import dev.millrace.storage.Copy;
import dev.millrace.storage.CopyRange;
import dev.millrace.storage.Provenance;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks one peer for batches. Each request is answered once, as unknown if the peer cannot be reached. */
final class CopyClient implements LinkListener<CopyAnswer> {
    private static final long CONNECT_MS = 1_000;
    private static final long ANSWER_MS = 10_000;

    private record Pending(CopyRequest request, Consumer<Copy> callback, Timer deadline) {}

    private final Loop loop;
    private final Address address;
    private final Peers.Dial dial;
    private final Map<Long, Pending> pending = new LinkedHashMap<>();
    private @Nullable Link link;
    private long nextId;

    CopyClient(Loop loop, Peers peers, int peerId, Address address) {
        this.loop = loop;
        this.address = address;
        this.dial = peers.dial(peerId, address, Lane.REPAIR, CopyAnswer.parser(), this);
    }

    Address address() {
        return address;
    }

    void ask(PartitionId partition, CopyRange range, Consumer<Copy> callback) {
        long id = nextId++;
        CopyRequest request = CopyRequest.newBuilder()
                .setId(id)
                .setPartition(partition.toProto())
                .setOffset(range.offset())
                .setLeaderEpoch(range.leaderEpoch())
                .setMaxBytes(range.maxBytes())
                .build();
        if (link == null) {
            await(request, callback, CONNECT_MS);
        } else {
            send(link, request, callback);
        }
    }

    void close() {
        dial.cancel();
        giveUp();
    }

    @Override
    public void opened(Link opened) {
        link = opened;
        for (Pending unsent : List.copyOf(pending.values())) {
            unsent.deadline().cancel();
            send(opened, unsent.request(), unsent.callback());
        }
    }

    @Override
    public void received(Link from, CopyAnswer answer, ByteBuf body) {
        if (pending.containsKey(answer.getId())) {
            settle(
                    answer.getId(),
                    switch (answer.getOutcome()) {
                        case COPY_OUTCOME_GOOD -> new Copy.Good(body.retainedSlice(), provenanceIn(answer));
                        case COPY_OUTCOME_ABSENT -> Copy.None.ABSENT;
                        case COPY_OUTCOME_DAMAGED -> Copy.None.DAMAGED;
                        case COPY_OUTCOME_UNSPECIFIED, UNRECOGNIZED -> Copy.None.UNKNOWN;
                    });
        }
    }

    @Override
    public void closed(Link closed) {
        link = null;
        giveUp();
    }

    @Override
    public void refused(int peerId) {
        giveUp();
    }

    private static Provenance provenanceIn(CopyAnswer answer) {
        return new Provenance(
                answer.getCleanedEnd(),
                answer.getRemovalBound(),
                answer.getHighWatermark(),
                answer.getCommittedLeaderEpoch());
    }

    private void send(Link open, CopyRequest request, Consumer<Copy> callback) {
        await(request, callback, ANSWER_MS);
        open.send(request);
    }

    private void await(CopyRequest request, Consumer<Copy> callback, long timeoutMs) {
        Timer deadline = loop.schedule(timeoutMs, () -> settle(request.getId(), Copy.None.UNKNOWN));
        pending.put(request.getId(), new Pending(request, callback, deadline));
    }

    private void giveUp() {
        List.copyOf(pending.keySet()).forEach(id -> settle(id, Copy.None.UNKNOWN));
    }

    private void settle(long id, Copy copy) {
        Pending asked = pending.remove(id);
        if (asked != null) {
            asked.deadline().cancel();
            asked.callback().accept(copy);
        }
    }
}
