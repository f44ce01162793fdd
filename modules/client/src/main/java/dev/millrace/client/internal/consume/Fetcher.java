package dev.millrace.client.internal.consume;

import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.Obstacles;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.v1.Error;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The heart of one consumer: it keeps each reading subscribed at its partition's leader. */
public final class Fetcher implements ClusterView.Listener {
    /** A subscription has no heartbeat, so one that is quiet for this long makes the metadata suspect. */
    private static final long QUIET_MS = 1_000;

    private final Transport transport;
    private final ClusterView cluster;
    private final Inbox inbox;
    private final Map<TopicPartition, Reading> readings = new LinkedHashMap<>();
    /** Where each reading is subscribed; one whose partition has no leader is missing. */
    private final Map<TopicPartition, LeaderSubscription> routes = new HashMap<>();

    private final Map<Integer, LeaderSubscription> subscriptions = new LinkedHashMap<>();
    private Transport.Timer tick;
    private long leaderlessMs;

    /** {@code onArrival} runs whenever something is added to the inbox. */
    public Fetcher(Transport transport, ClusterView cluster, int prefetchBytes, Runnable onArrival) {
        this.transport = transport;
        this.cluster = cluster;
        this.inbox = new Inbox(prefetchBytes, onArrival, () -> transport.execute(this::resume));
        this.tick = transport.schedule(QUIET_MS, this::checkForQuiet);
        cluster.addListener(this);
    }

    /** For the polling thread. */
    public Inbox inbox() {
        return inbox;
    }

    /** Starts a reading, in place of any other of its partition. */
    public void start(Reading reading) {
        stop(reading.partition());
        readings.put(reading.partition(), reading);
        if (reading.topic().isDeleted()) {
            fail(reading, ApiErrors.toError(reading.topic().deletion(), false));
            return;
        }
        int leader = reading.topic().leader(reading.partition().index());
        if (leader != TopicView.NO_LEADER) {
            LeaderSubscription subscription = subscriptions.computeIfAbsent(
                    leader, id -> new LeaderSubscription(id, transport, cluster, inbox, this::fail));
            routes.put(reading.partition(), subscription);
            subscription.add(reading);
        }
    }

    public void stop(TopicPartition partition) {
        Reading reading = readings.remove(partition);
        LeaderSubscription subscription = routes.remove(partition);
        if (reading != null && subscription != null) {
            subscription.remove(reading);
        }
    }

    public void close() {
        tick.cancel();
        cluster.removeListener(this);
        List.copyOf(readings.keySet()).forEach(this::stop);
    }

    @Override
    public void onLeaderChanged(TopicView topic, int partition) {
        Reading reading = readings.get(new TopicPartition(topic.name(), partition));
        if (reading != null) {
            start(reading);
        }
    }

    @Override
    public void onTopicDeleted(TopicView topic) {
        for (int index = 0; index < topic.partitionCount(); index++) {
            onLeaderChanged(topic, index);
        }
    }

    private void fail(Reading reading, Error failure) {
        stop(reading.partition());
        inbox.add(Chunk.failed(reading, failure));
    }

    private void resume() {
        subscriptions.values().forEach(LeaderSubscription::resume);
    }

    private void checkForQuiet() {
        boolean suspect = routes.size() < readings.size();
        leaderlessMs = suspect ? leaderlessMs + QUIET_MS : 0;
        if (leaderlessMs > Obstacles.PATIENCE_MS) {
            readings.keySet().stream()
                    .filter(partition -> !routes.containsKey(partition))
                    .findFirst()
                    .ifPresent(partition -> cluster.obstacles().report("read", partition, TopicView.LEADERLESS));
        }
        for (LeaderSubscription subscription : subscriptions.values()) {
            suspect |= subscription.wasQuiet();
            subscription.checkForSilence();
        }
        if (suspect && !inbox.isFull()) {
            cluster.doubt();
        }
        tick = transport.schedule(QUIET_MS, this::checkForQuiet);
    }
}
