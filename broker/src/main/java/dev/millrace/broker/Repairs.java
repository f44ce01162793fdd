package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.CopyRequest;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.storage.Copy;
import dev.millrace.storage.CopyRange;
import dev.millrace.storage.JournaledStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Fetches good copies of damaged batches from other replicas, and gives them this broker's. With nothing to repair it
 * has no link and no timer.
 */
public final class Repairs {
    /** Each holds one copy in memory. */
    private static final int ROUNDS_MAX = 4;

    private final Loop loop;
    private final Peers peers;
    private final RepairParts parts;
    private final Counter fetchedBytes;
    private final Coalesced startRounds;
    private final Map<Integer, CopyClient> clients = new TreeMap<>();
    private final Deque<Repair> due = new ArrayDeque<>();
    private int unfinished;
    private int rounds;
    private boolean closed;

    public Repairs(
            int nodeId,
            Loop loop,
            Peers peers,
            MetadataView metadata,
            BrokerSession session,
            JournaledStore store,
            MeterRegistry meters) {
        this.loop = loop;
        this.peers = peers;
        this.parts = new RepairParts(nodeId, metadata, session, store.damage(), this::ask);
        this.startRounds = new Coalesced(loop, this::startRounds);
        this.fetchedBytes = Counter.builder("millrace.broker.repair.fetched")
                .description("Batches fetched from other replicas to repair segments")
                .baseUnit("bytes")
                .register(meters);
        peers.accept(Lane.REPAIR, CopyRequest.parser(), new CopyServer(store.damage()));
        store.damage().watch(damage -> {
            unfinished++;
            enqueue(new Repair(parts, damage));
        });
    }

    /** Before the store closes. */
    public void close() {
        closed = true;
        hangUp();
    }

    private void enqueue(Repair repair) {
        due.add(repair);
        startRounds.request();
    }

    private void startRounds() {
        while (!closed && rounds < ROUNDS_MAX && !due.isEmpty()) {
            Repair repair = due.remove();
            rounds++;
            repair.runRound(delayMs -> onRoundOver(repair, delayMs));
        }
    }

    private void onRoundOver(Repair repair, long delayMs) {
        rounds--;
        startRounds.request();
        if (!repair.isOver()) {
            loop.schedule(delayMs, () -> enqueue(repair));
        } else if (--unfinished == 0) {
            hangUp();
        }
    }

    private void ask(int nodeId, PartitionId partition, CopyRange range, Consumer<Copy> callback) {
        Registration peer = parts.metadata().image().broker(nodeId);
        if (closed || peer == null) {
            callback.accept(Copy.None.UNKNOWN);
        } else if (nodeId == parts.nodeId()) {
            parts.store().copy(partition, range, callback);
        } else {
            clientOf(nodeId, peer).ask(partition, range, copy -> {
                if (copy instanceof Copy.Good good) {
                    fetchedBytes.increment(good.batches().readableBytes());
                }
                callback.accept(copy);
            });
        }
    }

    private CopyClient clientOf(int nodeId, Registration peer) {
        CopyClient known = clients.get(nodeId);
        if (known != null && known.address().equals(peer.endpoints().peer())) {
            return known;
        }
        var client = new CopyClient(loop, peers, nodeId, peer.endpoints().peer());
        clients.put(nodeId, client);
        if (known != null) {
            known.close();
        }
        return client;
    }

    private void hangUp() {
        List<CopyClient> open = List.copyOf(clients.values());
        clients.clear();
        open.forEach(CopyClient::close);
    }
}
