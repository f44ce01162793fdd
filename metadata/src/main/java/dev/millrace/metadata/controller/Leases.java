package dev.millrace.metadata.controller;

import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.Registration;
import dev.millrace.runtime.Peers;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Finds out which brokers are gone: by their silence, or sooner by finding that nothing listens at their address. */
final class Leases {
    /** A dying process's listener can outlive its connections, so probes are repeated, at doubling intervals. */
    private static final long FIRST_PROBE_GAP_MS = 10;

    private static final long LAST_PROBE_GAP_MS = 320;

    /** Each renewal makes a new one, so that a probe can tell whether the broker has been heard from since. */
    private static final class Lease {
        long endMs;

        Lease(long endMs) {
            this.endMs = endMs;
        }
    }

    private final Tenure tenure;
    private final Peers peers;
    private final ControllerSettings settings;
    private final BiConsumer<Integer, String> onLost;
    private final Map<Integer, Lease> leases = new TreeMap<>();
    private long checkedMs;

    /** {@code onLost} hears of each broker whose lease has ended, and why. */
    Leases(Tenure tenure, Peers peers, ControllerSettings settings, BiConsumer<Integer, String> onLost) {
        this.tenure = tenure;
        this.peers = peers;
        this.settings = settings;
        this.onLost = onLost;
    }

    void start() {
        checkedMs = tenure.nowMs();
        tenure.schedule(Math.max(1, settings.heartbeatMs() / 3), this::check);
    }

    void renew(int nodeId) {
        renew(nodeId, 0);
    }

    /** For a broker that has been silent for a while already. It gets at least the time to find this controller. */
    void renew(int nodeId, long silentMs) {
        long graceMs = Math.min(settings.leaseMs(), 2 * settings.heartbeatMs());
        leases.put(nodeId, new Lease(tenure.nowMs() + Math.max(graceMs, settings.leaseMs() - silentMs)));
    }

    void release(int nodeId) {
        leases.remove(nodeId);
    }

    Set<Integer> holders() {
        return leases.keySet();
    }

    /** Ends the broker's lease at once if its process proves to be gone before it is heard from again. */
    void suspect(Registration broker) {
        Lease lease = leases.get(broker.nodeId());
        if (lease != null) {
            probe(broker, lease, FIRST_PROBE_GAP_MS);
        }
    }

    private void probe(Registration broker, Lease lease, long gapMs) {
        int nodeId = broker.nodeId();
        if (leases.get(nodeId) != lease) {
            return;
        }
        peers.probe(broker.endpoints().peer(), tenure.unlessOver(() -> {
            if (leases.remove(nodeId, lease)) {
                onLost.accept(nodeId, "nothing listens at its peer address");
            }
        }));
        if (gapMs <= LAST_PROBE_GAP_MS) {
            tenure.schedule(gapMs, () -> probe(broker, lease, 2 * gapMs));
        }
    }

    private void check() {
        long nowMs = tenure.nowMs();
        if (nowMs - checkedMs > settings.leaseMs() / 3) {
            // This node was paused: the silence is its own, and heartbeats may be waiting unread.
            leases.values().forEach(lease -> lease.endMs = nowMs + settings.leaseMs());
        }
        List<Integer> silent = leases.entrySet().stream()
                .filter(lease -> lease.getValue().endMs <= nowMs)
                .map(Map.Entry::getKey)
                .toList();
        for (int nodeId : silent) {
            release(nodeId);
            onLost.accept(nodeId, "its lease of " + settings.leaseMs() + " ms ran out");
        }
        start();
    }
}
